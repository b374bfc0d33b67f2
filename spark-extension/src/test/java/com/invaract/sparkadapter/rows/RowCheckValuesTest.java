package com.invaract.sparkadapter.rows;

import static com.invaract.sparkadapter.testing.RowCheckFixture.ON;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.RowCheckFixture;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Each kind of constraint on the values at its edges, in generated and in interpreted code. */
class RowCheckValuesTest {
  /** Values are SQL, between bars. {@code field} follows the name of the column {@code v}. */
  private record Edge(String type, String field, String column, String good, String bad) {}

  private static Edge on(String type, String constraint, String good, String bad) {
    String field = "type: '%s', constraints: [{type: %s}]".formatted(type, constraint);
    return new Edge(type, field, "v", good + "|NULL", bad);
  }

  private static final String POSITIVE =
      "properties: [{name: n, type: int, nullable: false, constraints: [{type: range, gt: 0}]}]";

  private static Edge pair(String own, String other, String bound, String good, String bad) {
    String field =
        ("type: struct, properties: [{name: a, type: '%s', constraints: [{type: fieldRange, %s:"
                + " b}]}, {name: b, type: '%s'}]")
            .formatted(own, bound, other);
    return new Edge("struct<a:%s,b:%s>".formatted(own, other), field, "v.a", good, bad);
  }

  private static final List<Edge> EDGES =
      List.of(
          on("boolean", "equals, value: true", "true", "false"),
          on("string", "equals, value: \"it's \\\\ é\"", "'it\\'s \\\\ é'", "'it\\'s \\\\ e'"),
          on("string", "oneOf, values: [a, b]", "'a'|'b'", "'A'|'a '"),
          on("binary", "oneOf, values: [ab]", "X'6162'", "X'616200'"),
          on("byte", "oneOf, values: [1, 257]", "1", "2"),
          on("double", "oneOf, values: [0,1,2,3,4,5,6,7,8,9,10,11]", "'-0.0'|11", "'NaN'"),
          on("short", "range, gt: 0.5, lt: 3", "1|2", "0|3"),
          on(
              "long",
              "range, lt: 9223372036854775807",
              "9223372036854775806",
              "9223372036854775807"),
          on("decimal(5,2)", "range, gte: -0.005", "0|999.99", "-0.01"),
          on("double", "range, gte: 0", "'-0.0'|'NaN'|'Infinity'", "'-4.9E-324'"),
          on("float", "range, lte: 0.1", "0.1|'-Infinity'", "0.10000001|'NaN'"),
          on("date", "range, gte: 2024-02-29", "'2024-02-29'", "'2024-02-28'"),
          on(
              "timestamp",
              "range, lt: '2024-01-01T00:00:00'",
              "'2023-12-31 23:59:59.999999Z'",
              "'2024-01-01 00:00:00Z'"),
          on("string", "range, gte: b, lt: d", "'b'|'cz'", "'d'"),
          on("string", "length, min: 1, max: 2", "'😀😀'|' '", "''|'abc'"),
          on("binary", "length, exact: 2", "'é'", "'e'"),
          on("int", "length, max: 2", "-9|99", "-10"),
          on("array<int>", "length, min: 1", "array(NULL)", "array()"),
          on("map<int,int>", "length, max: 1", "map(1, 1)", "map(1, 1, 2, 2)"),
          on("string", "pattern, regex: '^\\d+\"$'", "'12\"'", "'x12\"'"),
          pair(
              "int",
              "decimal(3,1)",
              "lte",
              "struct(1, 1.0)|struct(1, NULL)|struct(NULL, 1)|NULL",
              "struct(1, 0.9)"),
          pair(
              "date",
              "timestamp",
              "lt",
              "struct('2024-01-01', '2024-01-01 00:00:01Z')",
              "struct('2024-01-01', '2024-01-01 00:00:00Z')"),
          new Edge("string", "type: string, nullable: false", "v", "''", "NULL"),
          new Edge(
              "struct<n:int>",
              "type: struct, " + POSITIVE,
              "v.n",
              "struct(1)|NULL",
              "struct(0)|struct(NULL)"),
          new Edge(
              "array<struct<n:int>>",
              "type: array, " + POSITIVE,
              "v.n",
              "array(struct(1), NULL)|array()|NULL",
              "array(struct(1), NULL, struct(0))|array(struct(NULL))"));

  @TestFactory
  Stream<DynamicTest> edges() {
    String outputs =
        IntStream.range(0, EDGES.size())
            .mapToObj(
                i ->
                    "- {name: o%1$d, location: $DIR/o%1$d, schema: {fields: [{name: v, %2$s}]}}\n"
                        .formatted(i, EDGES.get(i).field))
            .collect(Collectors.joining());
    Job job = new Job().under("outputs:\n" + outputs, ON);
    job.spark.conf().set("spark.sql.session.timeZone", "Asia/Tokyo");
    job.spark.conf().set("spark.sql.codegen.fallback", "false");
    return IntStream.range(0, EDGES.size())
        .mapToObj(
            i -> DynamicTest.dynamicTest(EDGES.get(i).field, () -> check(job, i, EDGES.get(i))));
  }

  private static void check(Job job, int number, Edge edge) {
    String out = job.path("o" + number);
    for (boolean generated : List.of(true, false)) {
      job.spark.conf().set("spark.sql.codegen.wholeStage", generated);
      job.spark
          .conf()
          .set("spark.sql.codegen.factoryMode", generated ? "CODEGEN_ONLY" : "NO_CODEGEN");
      append(job, edge, edge.good, out);
      for (String bad : edge.bad.split("\\|", -1)) {
        assertThat(RowCheckFixture.stops(() -> append(job, edge, bad, out)).getColumn())
            .hasValue(edge.column);
      }
    }
    assertThat(job.admin.read().schema("v " + edge.type).parquet(out).collectAsList())
        .hasSize(2 * edge.good.split("\\|", -1).length);
  }

  /** Neither the prover nor the optimiser sees through the generator. */
  private static void append(Job job, Edge edge, String values, String out) {
    String casts =
        Stream.of(values.split("\\|", -1))
            .map(value -> "CAST(%s AS %s)".formatted(value, edge.type))
            .collect(Collectors.joining(", "));
    job.spark.sql("SELECT explode(array(" + casts + ")) v").write().mode("append").parquet(out);
  }

  @Test
  void valuesAreCheckedAsTheTableStoresThem() {
    Job job =
        new Job()
            .given("CREATE TABLE t (code char(3), price decimal(4,1)) USING parquet")
            .under(
                """
                outputs:
                - name: t
                  location: $DB.t
                  schema:
                    fields:
                    - {name: code, type: string, constraints: [{type: oneOf, values: [a]}]}
                    - {name: price, type: decimal, constraints: [{type: range, gt: 0}]}
                """,
                ON);
    String row = "SELECT inline(array(struct('a' code, %s price)))";
    job.sql(row.formatted("0.05")).write().mode("append").saveAsTable("t");
    RowCheckFixture.stops(
        job, "t", () -> job.sql(row.formatted("0.04")).write().mode("append").saveAsTable("t"));
    assertThat(job.rows("t")).containsExactly("a  ,0.1");
  }

  @Test
  void emptyTextInAPartitionColumnIsNull() {
    Job job =
        new Job()
            .under(
                """
                outputs:
                - name: out
                  location: $DIR/out
                  schema:
                    fields:
                    - {name: k, type: string, nullable: false, constraints: [{type: pattern, regex: '^a*$'}]}
                """,
                ON);
    String out = job.path("out");
    String row = "SELECT 1 id, explode(array(nullif('%s', 'x'))) k";
    job.sql(row.formatted("a")).write().mode("append").partitionBy("k").parquet(out);
    String table = "parquet.`$DIR/out`";
    RowCheckFixture.stops(
        job,
        table,
        () -> job.sql(row.formatted("")).write().mode("append").partitionBy("k").parquet(out));

    job.sql("SELECT 2 id").write().mode("append").parquet(out + "/k=aa");
    RowCheckFixture.stops(job, table, () -> job.sql("SELECT 3 id").write().parquet(out + "/k=b"));
    assertThat(job.rows(table)).containsExactly("1,a", "2,aa");
  }
}
