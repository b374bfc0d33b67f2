package com.invaract.sparkadapter.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReplayCheck;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each clause of an input, broken and then kept. */
@ExtendWith(ReplayCheck.class)
class InputChecksTest {
  private static final String OUTPUT = "\noutputs: [{name: out, location: $DIR/out}]";

  private final Job job =
      new Job()
          .given(
              "CREATE TABLE orders USING parquet PARTITIONED BY (day) LOCATION '$DIR/orders'"
                  + " AS SELECT 1L id, DATE '2024-01-01' day",
              "CREATE TABLE other USING json LOCATION '$DIR/other' AS SELECT 1L id");

  private void under(String clauses, String... settings) {
    job.under(
        "inputs: [{name: orders, location: $DIR/orders, " + clauses + "}]" + OUTPUT, settings);
  }

  private void write(Dataset<Row> rows) {
    rows.write().mode("overwrite").json(job.path("out"));
    assertThat(job.rows("json.`$DIR/out`")).isNotEmpty();
  }

  private void write(String query) {
    write(job.sql(query));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM orders",
        "SELECT id FROM parquet.`$DIR/orders/day=2024-01-01`",
        "SELECT id FROM parquet.`$DIR/ord*/*`",
        "SELECT id FROM a_view",
        "SELECT id FROM other WHERE id IN (SELECT id FROM orders)",
        "SELECT id FROM other o WHERE EXISTS (SELECT 1 FROM orders WHERE id = o.id)",
        "SELECT (SELECT max(id) FROM orders) id",
        "SELECT n FROM other o, LATERAL (SELECT count(*) n FROM orders WHERE id = o.id)",
        "WITH c AS (SELECT id FROM orders) SELECT x.id FROM c x JOIN c y USING (id)",
        "SELECT rank() OVER (ORDER BY id) r, explode(array(id)) e FROM (SELECT id FROM orders UNION"
            + " SELECT 2)",
        "SELECT transform(array(id), x -> x + 1) l, _metadata.file_name FROM orders",
      })
  void aReadIsFoundAndCheckedWhereverItIs(String query) {
    job.given("CREATE VIEW a_view AS SELECT * FROM orders");
    String schema =
        "schema: {fields: [{name: id, type: %s}, {name: day, type: date, required: true}]}";

    under(schema.formatted("int"));
    job.refuses(() -> write(query), "INPUT_FIELD_TYPE_MISMATCH");
    under(schema.formatted("long"), "rejectUndeclaredFields=true");
    write(query);
  }

  @Test
  void schemaAndFormat() {
    under(
        "format: orc, schema: {fields: [{name: total, type: long, required: true}]}",
        "rejectUndeclaredFields=true");
    job.refuses(
        () -> write("TABLE orders"),
        "INPUT_FORMAT_MISMATCH",
        "MISSING_INPUT_FIELD",
        "UNDECLARED_INPUT_COLUMN");

    under("format: parquet, schema: {fields: [{name: total, type: long}]}");
    write("TABLE orders");
  }

  @Test
  void csvOptions() {
    job.file("in.csv", "id;n\n1;2\n");
    job.under(
        "inputs: [{name: in, location: $DIR/in.csv, csv: {delimiter: ';', header: true}}]"
            + OUTPUT);

    job.refuses(
        () -> write(job.spark.read().csv(job.path("in.csv"))), "INPUT_CSV_OPTIONS_MISMATCH");
    write(job.spark.read().option("sep", ";").option("header", true).csv(job.path("in.csv")));
  }

  @Test
  void catalog() {
    under("catalog: {required: true, namespace: elsewhere}");
    job.refuses(() -> write("TABLE orders"), "INPUT_CATALOG_MISMATCH");

    under("catalog: {required: true, namespace: $DB}");
    job.refuses(
        () -> write("SELECT * FROM parquet.`$DIR/orders`"), "MISSING_INPUT_CATALOG_REGISTRATION");
    write("TABLE orders");
  }

  @Test
  void theOnlyOutputNeedsEveryInputAndAnRddHidesOne() {
    under("format: parquet");

    job.refuses(() -> write("TABLE other"), "MISSING_INPUT");
    assertThat(job.refuses(() -> write(throughRdd("orders")), "MISSING_INPUT"))
        .hasMessageContaining("through an RDD");
    write(job.sql("TABLE orders").cache());
    job.spark.catalog().clearCache();
  }

  @Test
  void severalOutputsNeedWhatTheyAreDerivedFrom() {
    job.under(
        """
        inputs: [{name: orders, location: $DB.orders}, {name: other, location: $DB.other}]
        outputs:
        - {name: out, location: $DIR/out, derivedFrom: [other]}
        - {name: free, location: $DIR/free}
        """);

    job.refuses(() -> write("TABLE orders"), "MISSING_INPUT");
    write("TABLE other");
    job.sql("SELECT 1 id").write().json(job.path("free"));
    assertThat(job.rows("json.`$DIR/free`")).containsExactly("1");
  }

  @Test
  void undeclaredInputsAreRefusedOnRequest() {
    String both = "SELECT id FROM orders JOIN other USING (id)";
    under("format: parquet");
    write(both);

    under("format: parquet", "rejectUndeclaredInputs=true");
    job.refuses(() -> write(both), "UNDECLARED_INPUT");
    job.refuses(
        () -> write(job.sql("SELECT id FROM orders").union(throughRdd("other"))),
        "UNDECLARED_INPUT");
    write("SELECT id FROM orders JOIN range(3) USING (id) JOIN VALUES (1) v(id) USING (id)");
    write("SELECT id FROM orders JOIN VALUES (1, current_date()) v(id, today) USING (id)");
  }

  private Dataset<Row> throughRdd(String table) {
    Dataset<Row> rows = job.spark.table(table);
    return job.spark.createDataFrame(rows.rdd(), rows.schema());
  }
}
