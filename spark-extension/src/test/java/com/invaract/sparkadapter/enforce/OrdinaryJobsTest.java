package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.CommandTable;
import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.OrdersContract;
import com.invaract.sparkadapter.testing.TableKind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A gate that blocks good jobs gets uninstalled. */
@Tag("every-spark")
class OrdinaryJobsTest {
  private static final String STRICT = "rejectUndeclaredInputs=true";

  private static final String HARMLESS =
      """
      SHOW DATABASES; SHOW TABLES; SHOW VIEWS; SHOW CATALOGS; SHOW CURRENT NAMESPACE; SHOW FUNCTIONS
      SHOW COLUMNS IN t; SHOW PARTITIONS t; SHOW CREATE TABLE t; SHOW TBLPROPERTIES t
      SHOW TABLE EXTENDED LIKE 't'; DESCRIBE EXTENDED t; DESCRIBE t code; DESCRIBE DATABASE $DB
      DESCRIBE FUNCTION abs; DESCRIBE QUERY SELECT 1; EXPLAIN SELECT * FROM t; LIST JARS; LIST FILES
      SET; SET a.b=c; RESET a.b; SET TIME ZONE 'UTC'; SET CATALOG 'spark_catalog'; USE $DB
      CACHE LAZY TABLE t; UNCACHE TABLE t; CACHE TABLE c AS SELECT * FROM t; CLEAR CACHE
      REFRESH TABLE t; REFRESH '$DIR/source'
      ANALYZE TABLE t COMPUTE STATISTICS; ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS code
      ANALYZE TABLE t PARTITION (id = 1) COMPUTE STATISTICS NOSCAN
      ANALYZE TABLES COMPUTE STATISTICS NOSCAN
      CREATE VIEW v AS SELECT * FROM t; ALTER VIEW v AS SELECT code FROM t
      ALTER VIEW v SET TBLPROPERTIES ('a' = 'b'); ALTER VIEW v UNSET TBLPROPERTIES ('a')
      ALTER VIEW v RENAME TO w; DROP VIEW w; DROP VIEW IF EXISTS w
      CREATE TEMP VIEW x AS SELECT 1; ALTER VIEW x RENAME TO y; DROP VIEW y
      CREATE TEMP VIEW z AS SELECT 1; DROP TABLE z
      CREATE GLOBAL TEMP VIEW $DB AS SELECT 1; DROP VIEW global_temp.$DB
      CREATE FUNCTION f AS 'org.apache.hadoop.hive.ql.udf.UDFPI'; DROP FUNCTION f
      CREATE DATABASE $DB_more; ALTER DATABASE $DB_more SET DBPROPERTIES ('a' = 'b')
      COMMENT ON DATABASE $DB_more IS 'more'; DROP DATABASE $DB_more
      DROP DATABASE IF EXISTS $DB_more CASCADE; DROP TABLE IF EXISTS absent
      DROP TABLE IF EXISTS $DB_more.absent; DROP TABLE IF EXISTS mem.s.absent
      ALTER TABLE t SET TBLPROPERTIES ('a' = 'b'); ALTER TABLE t UNSET TBLPROPERTIES ('a')
      COMMENT ON TABLE t IS 'orders'; ALTER TABLE t ALTER COLUMN code COMMENT 'a code'
      MSCK REPAIR TABLE t; ALTER TABLE t RECOVER PARTITIONS
      CREATE TABLE IF NOT EXISTS t USING parquet AS SELECT 1 AS other
      CREATE TABLE mem.s.m (id BIGINT); DESCRIBE mem.s.m; SHOW TABLES IN mem.s
      ALTER TABLE mem.s.m SET TBLPROPERTIES ('a' = 'b'); ALTER TABLE mem.s.m ALTER id COMMENT 'n'
      """;

  private static final String HARMLESS_ON_4 =
      """
      DECLARE n INT; SET VAR n = 1; DROP TEMPORARY VARIABLE n; DESCRIBE EXTENDED t AS JSON
      CREATE FUNCTION g() RETURNS INT RETURN 1; DROP FUNCTION g; EXECUTE IMMEDIATE 'SELECT 1'
      SET spark.sql.scripting.enabled=true
      """;

  @ParameterizedTest
  @EnumSource(names = {"FILES", "FILES_IN_HIVE"})
  void everyCategoryOfSafeCommandPasses(TableKind store) {
    Set<String> reached = new HashSet<>();
    Job job = store.partitioned();
    job.core = CommandTable.recordingInto(reached);
    OrdersContract.govern(job, store.table, "saveMode: append");
    String all = HARMLESS + (Engine.since(4, 0) ? HARMLESS_ON_4 : "");
    List<String> statements = new ArrayList<>(List.of(all.split("; |\n")));
    if (Engine.since(4, 0)) {
      statements.add("BEGIN DECLARE i INT DEFAULT 0; WHILE i < 2 DO SET i = i + 1; END WHILE; END");
    }

    statements.forEach(job::sql);

    // Only Delta has commands for maintenance, and the table-format tests run them.
    assertThat(reached.stream().map(CommandTable.TREATMENTS::get))
        .containsAll(
            CommandTable.TREATMENTS.values().stream()
                .filter(it -> it.startsWith("Safe") && !it.endsWith("Maintenance"))
                .distinct()
                .toList());
    assertThat(job.rows("t")).containsExactly("old,1");
  }

  @ParameterizedTest
  @EnumSource(names = {"FILES", "HIVE", "JDBC", "V2"})
  void dropIfExistsThenCtas(TableKind store) {
    Job job = store.empty();
    String risk = store.table.startsWith("$DB") ? "" : ", irreversibleRemoval: allow";
    for (int run = 0; run < 2; run++) {
      OrdersContract.govern(job, store.table, "saveMode: overwrite" + risk, STRICT);
      job.sql(
          store.sql("DROP TABLE IF EXISTS $T"),
          store.sql("CREATE TABLE $T $FORMAT AS " + OrdersContract.GOOD));
    }
    assertThat(job.rows(store.table)).containsExactly("new,2");
  }

  @ParameterizedTest
  @EnumSource(names = {"FILES", "HIVE", "JDBC", "V2"})
  void createIfNotExistsThenInsert(TableKind store) {
    Job job = store.empty();
    for (int run = 0; run < 2; run++) {
      OrdersContract.govern(job, store.table, "saveMode: append", STRICT);
      job.sql(
          store.sql("CREATE TABLE IF NOT EXISTS $T (code STRING, id BIGINT) $FORMAT"),
          store.sql("INSERT INTO $T " + OrdersContract.GOOD));
    }
    assertThat(job.rows(store.table)).containsExactly("new,2", "new,2");
    job.refuses(
        store.sql("INSERT OVERWRITE $T " + OrdersContract.GOOD), "OUTPUT_SAVE_MODE_MISMATCH");
  }

  @Test
  void anIncrementalLoadThatReadsItsOwnOutput() {
    Job job = OrdersContract.govern(TableKind.FILES.filled(), "$DB.t", "saveMode: append", STRICT);

    job.sql("INSERT INTO t " + OrdersContract.GOOD + " WHERE id > (SELECT max(id) FROM t)");
    job.sql("INSERT INTO t " + OrdersContract.GOOD + " ANTI JOIN t USING (id)");

    assertThat(job.rows("t")).containsExactly("new,2", "old,1");
  }

  @Test
  void aJoinWithALookupMadeInTheJob() {
    Job job = OrdersContract.govern(new Job(), "$DIR/out", "", STRICT);
    StructType columns = StructType.fromDDL("id BIGINT, label STRING");

    job.sql(OrdersContract.GOOD)
        .join(job.spark.createDataFrame(List.of(RowFactory.create(2L, "two")), columns), "id")
        .write()
        .parquet(job.path("out"));

    assertThat(job.rows("parquet.`$DIR/out`")).containsExactly("2,new,two");
  }

  @Test
  void aStagingHopThroughAFolderKeepsItsInputsAndProofs() {
    Job job =
        OrdersContract.govern(TableKind.FILES.filled(), "$DB.t", "", STRICT, "scratch=$DIR/tmp");
    String load = "INSERT INTO t SELECT * FROM parquet.`$DIR/tmp/hop`";
    String stage = "INSERT OVERWRITE DIRECTORY '$DIR/tmp/hop' USING parquet ";

    job.sql(stage + OrdersContract.BAD);
    job.refuses(load, OrdersContract.NULLS);
    job.sql(stage + "SELECT 'made up' AS code, 3L AS id");
    job.refuses(load, "MISSING_INPUT");
    job.sql(stage + OrdersContract.GOOD, load);

    assertThat(job.rows("t")).containsExactly("new,2", "old,1");
  }

  @ParameterizedTest
  @EnumSource(names = {"FILES", "HIVE_PARQUET"})
  void aStagingHopThroughATableThatIsRenamedAndThenDropped(TableKind store) {
    Job job = OrdersContract.govern(store.filled(), "$DB.t", "", STRICT, "scratch=$DB.tmp*");

    job.sql(
        store.sql("CREATE TABLE tmp_new $FORMAT AS " + OrdersContract.GOOD),
        "ALTER TABLE tmp_new RENAME TO tmp",
        "INSERT INTO t SELECT * FROM tmp",
        "DROP TABLE tmp");

    assertThat(job.rows("t")).containsExactly("new,2", "old,1");
  }

  @Test
  void aWriteThatStoresNothing() {
    Job job = OrdersContract.govern(TableKind.FILES.filled(), "$DB.t", "saveMode: append");

    job.sql(OrdersContract.BAD).write().format("noop").mode("overwrite").save();
    job.sql(OrdersContract.BAD).write().mode("ignore").saveAsTable("t");

    assertThat(job.rows("t")).containsExactly("old,1");
  }
}
