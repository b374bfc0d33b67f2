package com.invaract.sparkadapter.plan;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReadableRequests;
import com.invaract.verification.bridge.Core;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What crosses to the core. Under {@code make generate}, the source of the Rust tests' plans. */
@Tag("every-spark")
class RecordedPlansTest {
  private static final String WRITE =
      """
      INSERT OVERWRITE DIRECTORY '$DIR/out' USING json
      WITH big AS (SELECT * FROM parquet.`$DIR/orders` WHERE amount > (SELECT 0))
      SELECT id, tag, rank() OVER (ORDER BY total) AS place
      FROM (SELECT id, collect_set('a') AS tags, sum(amount) AS total
            FROM big JOIN (SELECT 1L AS id UNION ALL SELECT 2L) USING (id) GROUP BY id)
      LATERAL VIEW explode(tags) AS tag
      """;

  private final Job job = new Job();
  private final List<String> requests = new ArrayList<>();

  RecordedPlansTest() {
    job.core =
        request -> {
          requests.add(ReadableRequests.readable(request).toString());
          return Core.bundled().dispatch(request);
        };
    job.given("INSERT OVERWRITE DIRECTORY '$DIR/orders' USING parquet SELECT 1L id, 5L amount")
        .under("outputs: [{name: out, location: $DIR/out}]");
    requests.clear();
  }

  @Test
  void readsNeverCross() {
    assertThat(job.sql("SELECT * FROM parquet.`$DIR/orders`").filter("id > 0").count())
        .isEqualTo(1);

    assertThat(requests).isEmpty();
  }

  @Test
  void aHarmlessCommandCrossesAsItsClassAlone() {
    job.sql("DESCRIBE QUERY SELECT * FROM parquet.`$DIR/orders`");

    assertThat(requests).isNotEmpty().allSatisfy(it -> assertThat(it).contains("\"nodes\":[[0]]"));
  }

  @Test
  void aTemporaryViewCrossesWithoutItsQuery() {
    job.sql("CREATE TEMP VIEW v AS SELECT * FROM parquet.`$DIR/orders`");

    assertThat(requests).isNotEmpty().noneMatch(it -> it.contains("LogicalRelation"));
  }

  @Test
  void aWriteCrossesWhole() throws IOException {
    job.sql(WRITE);

    assertThat(job.rows("json.`$DIR/out`")).containsExactly("1,1,a");
    String plan = requests.get(0).replace(job.folder.toString(), "/lake");
    assertThat(plan).contains("file:/lake/orders");
    if (Boolean.getBoolean("record")) {
      String name =
          "rust-core/service/tests/recorded/spark-" + job.spark.version().charAt(0) + ".json";
      Files.writeString(Path.of(System.getProperty("repository"), name), plan + "\n");
    }
  }
}
