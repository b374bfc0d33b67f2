package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Locations as real Spark spells them. */
class LocationsTest {
  private static final String MISMATCH = "OUTPUT_LOCATION_MISMATCH";

  private final Job job = new Job();

  private void overwrite(String path) {
    job.sql("SELECT 1 v").write().mode("overwrite").json(job.expand(path));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          $DIR/orders          | file://$DIR/orders/  | $DIR/orders_old
          file://$DIR/orders/  | $DIR/orders          | $DIR/order
          $DIR/x/../orders     | $DIR/y/.././orders   | $DIR/orders/../x
          $DIR/my orders       | $DIR/my orders       | $DIR/my%20orders
          $DIR/my%20orders     | $DIR/my%20orders     | $DIR/my orders
          $DIR/{a,b}           | $DIR/{a,b}           | $DIR/a
          $DIR/größe           | $DIR/größe           | $DIR/grosse
          $DIR/run_*/orders    | $DIR/run_7/orders    | $DIR/run_7/x/orders
          $DIR/runs/**/orders  | $DIR/runs/7/x/orders | $DIR/other/orders
          """)
  void aPathMatchesOnlyItself(String declared, String same, String other) {
    job.under("outputs: [{name: out, location: '" + declared + "'}]");

    overwrite(same);
    job.refuses(() -> overwrite(other), MISMATCH);
    Path written = Path.of(job.expand(same).replace("file://", "")).normalize();
    assertThat(written.resolve("_SUCCESS")).exists();
  }

  @ParameterizedTest
  @CsvSource({"my orders", "my%20orders", "größe"})
  void aTableIsTheSameDatasetByNameAndByPath(String folder) {
    job.admin
        .sql("SELECT 0 v")
        .write()
        .option("path", job.path(folder))
        .format("json")
        .saveAsTable("t");
    for (String declared : new String[] {"$DB.t", "spark_catalog/$DB/t", "$DIR/" + folder}) {
      job.under("outputs: [{name: out, location: '" + declared + "', saveMode: append}]");

      job.sql("INSERT INTO t VALUES (1)");
      job.sql("SELECT 2 v").write().mode("append").json(job.path(folder));
      job.refuses("INSERT OVERWRITE t VALUES (9)", "OUTPUT_SAVE_MODE_MISMATCH");
      job.refuses(() -> overwrite(job.path(folder)), "OUTPUT_SAVE_MODE_MISMATCH");
    }
    assertThat(job.rows("t")).containsExactly("0", "1", "1", "1", "2", "2", "2");
  }

  @Test
  void anInputNamedAsATableMayBeReadByItsPath() {
    job.given("CREATE TABLE t USING parquet AS SELECT 1 v")
        .under("inputs: [{name: in, location: $DB.t}]\noutputs: [{name: out, location: $DIR/out}]");

    job.sql("SELECT * FROM parquet.`$DIR/warehouse/t`").write().json(job.path("out"));
    assertThat(job.rows("json.`$DIR/out`")).containsExactly("1");
  }

  @Test
  void aRelativePathIsNoSuffix() {
    String relative = Path.of("").toAbsolutePath().relativize(job.folder) + "/out";
    job.under("outputs: [{name: out, location: " + relative + "}]");

    overwrite("$DIR/out");
    overwrite(relative);
    job.refuses(() -> overwrite("$DIR/" + relative), MISMATCH);
    assertThat(job.rows("json.`$DIR/out`")).containsExactly("1");
  }

  @Test
  void noOverwriteBuriesADeclaredDatasetNotEvenOnScratch() {
    job.given("CREATE TABLE t USING parquet AS SELECT 1 v")
        .under(
            "outputs: [{name: t, location: $DB.t}, {name: b, location: $DIR/a/b}]", "scratch=$DIR");

    overwrite("$DIR/a/b");
    overwrite("$DIR/a/c");
    job.refuses(() -> overwrite("$DIR/a"), MISMATCH);
    job.refuses(() -> overwrite("$DIR/warehouse"), MISMATCH);
    job.refuses(() -> overwrite("$DIR/a/b/inside"), MISMATCH);
    assertThat(job.rows("t")).containsExactly("1");
  }

  @Test
  void aReferenceIsLookedUpInTheLocationMap() {
    job.under(
        "outputs: [{name: out, location: 'ref://orders'}]",
        "locationMap=" + job.file("places", "orders=$DIR/out"));

    overwrite("$DIR/out");
    job.refuses(() -> overwrite("$DIR/orders"), MISMATCH);
    assertThat(job.rows("json.`$DIR/out`")).containsExactly("1");
  }
}
