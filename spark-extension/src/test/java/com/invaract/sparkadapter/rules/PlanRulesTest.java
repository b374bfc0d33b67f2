package com.invaract.sparkadapter.rules;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.FiniteStreams;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.QueryPairs;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.ReportedLineage;
import com.invaract.sparkadapter.testing.TaggedTables;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The rules on the path that the written rows take. See {@link QueryPairs} for the tables of cases.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(ReplayCheck.class)
class PlanRulesTest {
  private static final String CROSS = "RULE_CROSS_JOIN_VIOLATION";
  private static final String GROUP = "RULE_REQUIRED_GROUP_BY_VIOLATION";
  private static final String JOIN = "RULE_REQUIRED_JOIN_COLUMNS_VIOLATION";
  private static final String FILTER = "RULE_REQUIRED_FILTER_COLUMNS_VIOLATION";

  private final Job job =
      new Job()
          .given(
              "CREATE TABLE a USING parquet AS SELECT 1 AS id, 2 AS day, 3 AS x, struct(4 AS k) AS"
                  + " s",
              "CREATE TABLE b USING parquet AS SELECT 1 AS id, 2 AS day, 3 AS y",
              "CREATE TABLE c (ref INT, at INT, z INT) USING parquet",
              TaggedTables.write("out/a", "SELECT 1 AS id, 1 AS day"),
              TaggedTables.write("out/old", "SELECT 1 AS id, 1 AS day"));

  @TestFactory
  Stream<DynamicTest> crossJoins() {
    under("{type: forbid_cross_join}");
    return QueryPairs.of(
        job,
        """
        SELECT x FROM a CROSS JOIN b <|WHERE a.id = b.id>
        SELECT x FROM a JOIN b ON <1 = 1|a.id = b.id>
        SELECT x FROM a JOIN b ON <x = 1 AND y = 1|x BETWEEN y AND y + 1>
        SELECT x FROM a JOIN b ON a.id = b.id OR <true|a.day = b.day>
        SELECT x FROM a JOIN b ON a.id = <a.id|b.id + 1>
        SELECT x FROM a LEFT JOIN b ON <true|a.id = b.id>
        SELECT x FROM a LEFT SEMI JOIN b ON y = <1|x>
        SELECT x FROM a, b, c WHERE a.id = ref <|AND b.day = at>
        SELECT p FROM (SELECT x AS p, y AS q FROM a, b) WHERE p = <1|q>
        SELECT x FROM a CROSS JOIN b <LEFT|> JOIN c ON ref = a.id AND at = b.day
        SELECT x FROM (SELECT x, <1|id> AS k FROM a) JOIN (SELECT <1|id> AS k FROM b) USING (k)
        SELECT x, m FROM a, (SELECT max(y) AS m FROM b <GROUP BY id|>)
        SELECT x, y FROM (SELECT y FROM b LIMIT <2|1>), a
        SELECT x, v FROM a, (SELECT * FROM VALUES (1)<, (2)|> AS t(v))
        SELECT x, v FROM a, (SELECT <explode(array(1, 2))|1> AS v)
        SELECT x FROM a, range(<2|1>)
        SELECT x, y FROM a, LATERAL (SELECT y FROM b <|WHERE b.id = a.id>)
        SELECT count(*) AS n FROM a, b <|WHERE x = y>
        SELECT x FROM a UNION ALL SELECT y FROM b, c <|WHERE y = z>
        SELECT x FROM a <JOIN (SELECT y FROM b, c) ON x = y|WHERE x IN (SELECT y FROM b, c)>
        WITH p AS (SELECT x, y FROM a, b) SELECT l.x FROM p l JOIN p r ON l.x = r.x <|AND l.x = l.y AND r.x = r.y>
        """,
        CROSS);
  }

  @TestFactory
  Stream<DynamicTest> groupings() {
    under("{type: required_group_by, columns: [id, DAY]}");
    return QueryPairs.of(
        job,
        """
        SELECT id, day FROM a <|GROUP BY id, day, x>
        SELECT id, max(day) AS day FROM a GROUP BY id<|, day>
        SELECT day FROM (SELECT id, max(day) AS day FROM a GROUP BY id) GROUP BY day<|, id>
        SELECT p FROM (SELECT id AS p, <x|day> AS q FROM a) GROUP BY p, q
        SELECT ref AS id, at AS <other|day> FROM (SELECT ref, at FROM c GROUP BY ref, at)
        SELECT id, x % 7 AS <other|day> FROM a GROUP BY id, x % 7
        SELECT id FROM a GROUP BY id, day<% 7|>
        SELECT id FROM (SELECT id, <x|day> AS d FROM a) GROUP BY ROLLUP (id, d)
        SELECT id FROM a GROUP BY id, day UNION ALL SELECT id FROM b <|GROUP BY id, day>
        SELECT id FROM (SELECT id, day FROM a UNION SELECT ref, at FROM c) <|GROUP BY id, day>
        SELECT id FROM a GROUP BY id, day UNION ALL SELECT id FROM <b|parquet.`$DIR/out/old`>
        SELECT x FROM a <LEFT SEMI|LEFT> JOIN (SELECT id FROM b GROUP BY id, day) USING (id)
        SELECT id FROM a WHERE id IN (SELECT id FROM b GROUP BY id, day) <|GROUP BY id, day>
        """,
        GROUP);
  }

  @TestFactory
  Stream<DynamicTest> joins() {
    under("{type: required_join_columns, columns: [id, day]}");
    return QueryPairs.of(
        job,
        """
        SELECT x FROM a <|JOIN b USING (id, day)>
        SELECT x FROM a LEFT JOIN b ON a.id = b.id <|AND a.day = b.day>
        SELECT x FROM a JOIN b ON a.id = b.id <OR|AND> a.day = b.day
        SELECT x FROM a JOIN b ON a.id = b.id AND a.day <!=|IS NOT DISTINCT FROM> b.day
        SELECT x FROM a JOIN b ON a.id = b.id AND a.day = <x|y>
        SELECT x FROM a JOIN c ON id = ref WHERE day = <2|at>
        SELECT x FROM a JOIN b ON a.id = b.id JOIN c ON a.day = at <|AND a.id = ref>
        SELECT p FROM (SELECT id AS p, <x|day> AS q FROM a) JOIN c ON p = ref AND q = at
        SELECT x FROM a JOIN b USING (id, day) UNION SELECT y FROM b <|JOIN a USING (id, day)>
        SELECT x FROM a LEFT ANTI JOIN parquet.`$DIR/out/old` USING (id<|, day>)
        """,
        JOIN);
  }

  @TestFactory
  Stream<DynamicTest> filters() {
    under("{type: required_filter_columns, columns: [day]}");
    return QueryPairs.of(
        job,
        """
        SELECT x FROM a WHERE <x|day> = 2
        SELECT x FROM a WHERE day <IS NOT NULL|BETWEEN 1 AND 2>
        SELECT x FROM a WHERE NOT day <IS NOT DISTINCT FROM NULL|IN (1, 2)>
        SELECT x FROM a WHERE <x = 1|day = 1> OR day IS NULL
        SELECT x FROM a WHERE day = 2 <OR|AND> x = 3
        SELECT x FROM a WHERE day = <day|abs(-2)>
        SELECT x FROM a WHERE <x|day> IN (SELECT day FROM b WHERE day = 2)
        SELECT d FROM (SELECT <x|day> AS d FROM a) WHERE d % 7 = 2
        SELECT z AS <other|day> FROM c WHERE z = 2
        SELECT x FROM a WHERE day = 2 UNION ALL SELECT y FROM b <|WHERE day = 2>
        SELECT x FROM a WHERE <x|day> = 2 EXCEPT SELECT y FROM b WHERE day = 2
        SELECT x FROM a, b WHERE a.day = b.day <|AND b.day = 2>
        SELECT x FROM a LEFT JOIN b ON a.id = b.id AND <a|b>.day = 2
        SELECT x FROM a, (SELECT max(day) AS m FROM b WHERE day != 9) <|WHERE day = m>
        SELECT x FROM a WHERE day = 2 UNION ALL SELECT id FROM <b|parquet.`$DIR/out/old`>
        SELECT x FROM a JOIN (SELECT id FROM <parquet.`$DIR/out/old`|b> WHERE day = 2) USING (id)
        """,
        FILTER);
  }

  @Test
  void chainedFiltersAreOneAndMayTestANestedField() {
    under("{type: required_filter_columns, columns: [day, s.k]}");
    Dataset<Row> rows = job.spark.table("a").filter("day = 2");

    var refusal = job.refuses(() -> save(rows.filter("s IS NOT NULL")), FILTER);
    save(rows.filter("s.k = 4").select("x"));

    assertThat(refusal.getMessage())
        .contains(".a reach output `out` without a filter on day, s.k")
        .contains("actual: a filter on day;");
    assertThat(job.rows("parquet.`$DIR/out/a`")).containsExactly("3");
  }

  @Test
  void aCrossJoinIsNamedAndOneLocalRowIsNone() {
    under("{type: forbid_cross_join}");
    Dataset<Row> a = job.spark.table("a").select("x");
    Dataset<Row> one =
        job.spark.createDataFrame(List.of(RowFactory.create(7)), StructType.fromDDL("v int"));

    var refusal = job.refuses(() -> save(a.crossJoin(job.spark.table("b"))), CROSS);
    job.refuses(() -> save(job.spark.createDataFrame(a.rdd(), a.schema())), CROSS);
    save(a.crossJoin(one));

    assertThat(refusal.getMessage()).containsPattern("does not relate \\S+\\.a to \\S+\\.b");
    assertThat(job.rows("parquet.`$DIR/out/a`")).containsExactly("3,7");
  }

  @Test
  void aStagingHopKeepsWhatItsRowsHaveBeenThrough() {
    under("{type: forbid_cross_join}, {type: required_filter_columns, columns: [day]}");
    String copy = TaggedTables.write("out/a", "SELECT * FROM parquet.`$DIR/tmp/hop`");

    job.sql(TaggedTables.write("tmp/hop", "SELECT x FROM a, b"));
    job.refuses(copy, CROSS, FILTER);

    job.sql(
        TaggedTables.write(
            "tmp/hop",
            "SELECT x FROM a WHERE day = 2 UNION ALL SELECT id FROM parquet.`$DIR/out/old`"));
    ReportedLineage.plan(job, copy);

    job.spark.table("a").select("x").write().mode("append").parquet(job.path("tmp/hop"));
    job.refuses(copy, FILTER);
  }

  @Test
  void soDoesABatchOfAStream() throws Throwable {
    under("{type: forbid_cross_join}, {type: required_filter_columns, columns: [day]}");
    String out = job.path("out/batches");
    VoidFunction2<Dataset<Row>, Long> save = (batch, id) -> batch.write().parquet(out);
    Dataset<Row> stream = job.spark.readStream().table("b");
    Dataset<Row> filtered = stream.filter(col("day").equalTo(2)).select("y");

    job.refuses(
        () -> FiniteStreams.finish(FiniteStreams.writer(stream).foreachBatch(save).start()),
        FILTER);
    FiniteStreams.finish(FiniteStreams.writer(filtered).foreachBatch(save).start());

    assertThat(job.rows("parquet.`$DIR/out/batches`")).containsExactly("3");
  }

  private void under(String rules) {
    job.under(
        "outputs: [{name: out, location: $DIR/out/*}]\nrules: [" + rules + "]", "scratch=$DIR/tmp");
  }

  private void save(Dataset<Row> rows) {
    rows.write().mode("overwrite").parquet(job.path("out/a"));
  }
}
