package com.invaract.sparkadapter.rows;

import static com.invaract.sparkadapter.rows.RowCheckWritesTest.story;
import static com.invaract.sparkadapter.testing.RowCheckFixture.BROKEN;
import static com.invaract.sparkadapter.testing.RowCheckFixture.COLUMNS;
import static com.invaract.sparkadapter.testing.RowCheckFixture.ON;
import static com.invaract.sparkadapter.testing.RowCheckFixture.UNSUPPORTED;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.RowCheckFixture;
import com.invaract.sparkadapter.testing.TableFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks of rows on Delta and Iceberg. */
class RowCheckFormatsTest {
  private static Job filled(TableFormat format, String rows) {
    Job job =
        format.given(
            "CREATE TABLE t " + COLUMNS + " $USING PARTITIONED BY (day)",
            "INSERT INTO t VALUES " + rows);
    return format.under(job, RowCheckFixture.contract("$HERE.t"), ON);
  }

  @ParameterizedTest
  @EnumSource(names = {"DELTA", "COPY_ON_WRITE"})
  @Tag("slow")
  void anOverwriteOfAMillionRowsIsCheckedAsItIsWritten(TableFormat format) throws Exception {
    Job job = filled(format, "(-1, 1, 1)");
    story(job, "t", 1_000_000, 1, 0, (unused, rows) -> job.sql("INSERT OVERWRITE t TABLE amounts"));
  }

  @ParameterizedTest
  @EnumSource(names = {"DELTA", "COPY_ON_WRITE"})
  void theOtherWritesAreStoppedToo(TableFormat format) throws Exception {
    Job job = filled(format, "(-1, 1, 1)");
    var bad = RowCheckFixture.rows(job, 8, true);
    RowCheckFixture.stops(() -> bad.writeTo("t").append());
    RowCheckFixture.stops(() -> bad.writeTo("t").overwritePartitions());
    job.refuses(() -> bad.writeTo("t").using(format.provider()).replace(), BROKEN);
    if (format == TableFormat.DELTA) {
      RowCheckFixture.stops(
          () -> bad.write().format("delta").mode("append").save(job.path("warehouse/t")));
      job.refuses(() -> bad.drop("amount").writeTo("t").append(), UNSUPPORTED);
    }
    assertThat(job.rows("t")).containsExactly("-1,1,1");

    var good = RowCheckFixture.rows(job, 2, false);
    good.writeTo("t").using(format.provider()).replace();
    good.writeTo("t").append();
    assertThat(job.rows("t")).containsExactly("0,0,0", "0,0,0", "1,1,1", "1,1,1");
  }

  @Test
  void deltaChangesAreCheckedBeforehandOnTheRowsThatEachClauseStores() {
    Job job = filled(TableFormat.DELTA, "(1, 1, 1), (2, 2, 1), (3, -3, 1)");
    job.refuses("UPDATE t SET amount = amount - 2 WHERE id < 3", BROKEN);
    String merge =
        """
        MERGE INTO t USING (SELECT * FROM VALUES (1, -9), (2, %d), (4, %d) v(id, change)) s
        ON t.id = s.id
        WHEN MATCHED AND change < -5 THEN DELETE
        WHEN MATCHED THEN UPDATE SET amount = amount + change
        WHEN NOT MATCHED THEN INSERT (id, amount, day) VALUES (s.id, change, 1)
        WHEN NOT MATCHED BY SOURCE THEN UPDATE SET %s
        """;
    job.refuses(merge.formatted(-3, 4, "day = 2"), BROKEN);
    job.refuses(merge.formatted(-2, -4, "day = 2"), BROKEN);
    job.refuses(merge.formatted(-2, 4, "amount = amount + 1"), BROKEN);

    job.sql(merge.formatted(-2, 4, "day = 2"));
    assertThat(job.rows("t")).containsExactly("2,0,1", "3,-3,2", "4,4,1");
  }

  @ParameterizedTest
  @EnumSource(names = {"COPY_ON_WRITE", "MERGE_ON_READ"})
  void icebergChangesHaveToBeProved(TableFormat format) {
    Job job = filled(format, "(1, 1, 1), (2, -2, 1)");
    job.refuses("UPDATE t SET amount = amount - 1 WHERE id = 1", UNSUPPORTED);
    job.refuses(
        "MERGE INTO t USING t s ON t.id = s.id + 1 WHEN MATCHED THEN UPDATE SET amount = s.amount",
        UNSUPPORTED);

    job.sql("UPDATE t SET amount = 5 WHERE id = 1", "UPDATE t SET id = 3 WHERE id = 2");
    assertThat(job.rows("t")).containsExactly("1,5,1", "3,-2,1");
  }
}
