package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.testing.CommandCases;
import com.invaract.sparkadapter.testing.DataSnapshot;
import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** From 4.2, Spark alters a table while it analyses an insert with schema evolution. */
class InsertEvolutionTest {
  private static final String INSERT = "INSERT WITH SCHEMA EVOLUTION ";
  private static final String INTO = INSERT + "INTO mem.s.t ";
  private static final String GOOD = "SELECT 2L id, 5 n";
  private static final String BAD = "SELECT 2L id, '5' n";
  private static final String TYPE = "OUTPUT_FIELD_TYPE_MISMATCH";
  private static final String UNVERIFIABLE = "UNVERIFIABLE_WRITE";

  private interface Writer {
    void write(Job job, String query) throws Exception;
  }

  private interface Story {
    void run(Job job) throws Exception;
  }

  private final CommandCases cases = new CommandCases();

  @TestFactory
  List<DynamicTest> inserts() {
    if (Engine.since(4, 2)) {
      addWriters();
      addVerdicts();
      addUnrehearsed();
    }
    return cases.tests;
  }

  private void addWriters() {
    Stream.of(
            INTO + "%s",
            INTO + "BY NAME SELECT n, id FROM (%s)",
            "WITH q AS (%s) " + INTO + "SELECT * FROM q",
            INSERT + "INTO IDENTIFIER('mem.s.t') %s",
            "EXECUTE IMMEDIATE \"" + INTO + "%s\"",
            "BEGIN " + INTO + "%s; END",
            INTO + "REPLACE WHERE id = 2 %s",
            INSERT + "OVERWRITE mem.s.t PARTITION (id = 2) SELECT n FROM (%s)")
        .forEach(sql -> writer(sql, (job, query) -> job.sql(sql.formatted(query))));
    writer(
        "a name in a variable",
        (job, query) ->
            job.sql(
                "DECLARE OR REPLACE target = 'mem.s.t'",
                INSERT + "INTO IDENTIFIER(target) " + query));
    writer(
        "a named parameter",
        (job, query) ->
            job.spark.sql(INTO + query + " WHERE :on", Map.<String, Object>of("on", true)));
    writer("writeTo.append", (job, query) -> evolving(job.sql(query).writeTo("mem.s.t")).append());
    writer(
        "writeTo.overwritePartitions",
        (job, query) -> evolving(job.sql(query).writeTo("mem.s.t")).overwritePartitions());
    writer("insertInto", (job, query) -> evolving(job.sql(query).write()).insertInto("mem.s.t"));
    writer(
        "saveAsTable",
        (job, query) ->
            evolving(job.sql(query).write())
                .mode("append")
                .partitionBy("id")
                .saveAsTable("mem.s.t"));
  }

  private void writer(String name, Writer writer) {
    add(
        name,
        job -> {
          SparkSession.setActiveSession(job.spark);
          job.refuses(() -> writer.write(job, BAD), TYPE);
          assertThat(job.rows("mem.s.t")).containsExactly("1");
          writer.write(job, GOOD);
          assertThat(job.rows("mem.s.t")).containsExactly("1,null", "2,5");
        });
  }

  private void addVerdicts() {
    add(
        "a fault that is not in the new columns leaves none either",
        job -> {
          govern(job, "saveMode: overwrite,").refuses(INTO + GOOD, "OUTPUT_SAVE_MODE_MISMATCH");
          govern(job, "saveMode: append,").sql(INTO + GOOD);
          assertThat(job.rows("mem.s.t")).containsExactly("1,null", "2,5");
        });
    add(
        "a column is judged by the type that it is changed to",
        job -> {
          job.given("ALTER TABLE mem.s.t ADD COLUMN n SMALLINT");
          job.refuses(INTO + "SELECT 2L id, 5L n", TYPE);
          job.sql(INTO + GOOD);
          assertThat(job.admin.table("mem.s.t").schema().toDDL()).contains("n INT");
        });
    add(
        "a rehearsal does not count as the first fill of a new table",
        job -> {
          job.given("DROP TABLE mem.s.t");
          govern(job, "saveMode: overwrite,")
              .sql("CREATE TABLE mem.s.t (id BIGINT) TBLPROPERTIES ('evolves' = '')", INTO + GOOD);
          job.refuses(INTO + GOOD, "OUTPUT_SAVE_MODE_MISMATCH");
          assertThat(job.rows("mem.s.t")).containsExactly("2,5");
        });
    add(
        "EXPLAIN would alter the table too",
        job -> {
          Map<String, String> before = DataSnapshot.of(job);
          assertThat(job.sql("EXPLAIN " + INTO + BAD).collectAsList().toString()).contains(TYPE);
          assertThat(DataSnapshot.of(job)).isEqualTo(before);
          assertThat(job.sql("EXPLAIN " + INTO + GOOD).collectAsList().toString())
              .contains("AppendData");
        });
    add(
        "a table that does not evolve is Spark's to reject",
        job -> {
          job.given("CREATE TABLE mem.s.fixed (id BIGINT)");
          for (String table : List.of("mem.s.fixed ", "mem.s.missing ")) {
            assertThatThrownBy(() -> job.sql(INSERT + "INTO " + table + GOOD))
                .isInstanceOf(AnalysisException.class);
          }
        });
  }

  private void addUnrehearsed() {
    add(
        "a multi-insert passes only if it alters nothing, or is allowed",
        job -> {
          job.given("CREATE TABLE mem.tmp.u (id BIGINT)");
          String both = "FROM (" + GOOD + ") " + INTO + "SELECT %s INSERT INTO mem.tmp.u SELECT id";
          job.refuses(both.formatted("id, n"), UNVERIFIABLE);
          job.refuses("WITH q AS (SELECT 1) " + both.formatted("id, n"), UNVERIFIABLE);
          job.sql(both.formatted("id"));
          govern(job, "", "allowCommands=INSERT_WITH_SCHEMA_EVOLUTION")
              .sql(both.formatted("id, n"));
          assertThat(job.rows("mem.s.t")).containsExactly("1,null", "2,5", "2,null");
        });
    add(
        "a query that needs its INSERT to be understood is refused",
        job -> {
          job.refuses(INTO + "VALUES (DEFAULT, 5)", UNVERIFIABLE);
          job.sql(INTO + "VALUES (2L, 5) AS v (id, n)");
          assertThat(job.rows("mem.s.t")).containsExactly("1,null", "2,5");
        });
    add(
        "a MERGE is refused in any connector that Spark alters",
        job -> {
          job.given(
              "CREATE TABLE mem.tmp.m (id BIGINT) TBLPROPERTIES ('evolves' = '', 'merges' ="
                  + " 'true')");
          String merge =
              "MERGE %s INTO mem.tmp.m t USING (%s) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT"
                  + " *";
          job.refuses(merge.formatted("WITH SCHEMA EVOLUTION", GOOD), UNVERIFIABLE);
          Map<String, String> before = DataSnapshot.of(job);
          job.sql("EXPLAIN " + merge.formatted("WITH SCHEMA EVOLUTION", GOOD));
          assertThat(DataSnapshot.of(job)).isEqualTo(before);
          job.sql(merge.formatted("", GOOD));
          assertThat(job.rows("mem.tmp.m")).containsExactly("2");
        });
  }

  private void add(String name, Story story) {
    cases.add(
        name,
        () -> {
          Job job =
              new Job()
                  .given(
                      "CREATE TABLE mem.s.t (id BIGINT) PARTITIONED BY (id)"
                          + " TBLPROPERTIES ('evolves' = '')",
                      "INSERT INTO mem.s.t VALUES (1)");
          story.run(govern(job, ""));
        });
  }

  private static Job govern(Job job, String clauses, String... settings) {
    return job.under(
        "outputs: [{name: t, location: mem.s.t, "
            + clauses
            + " schema: {fields: [{name: n, type: int}]}}]",
        Stream.concat(Stream.of("scratch=mem.tmp"), Stream.of(settings)).toArray(String[]::new));
  }

  /** Older Sparks, for which this also compiles, lack the method. */
  private static <T> T evolving(T writer) throws ReflectiveOperationException {
    Reflect.get(writer, "withSchemaEvolution");
    return writer;
  }
}
