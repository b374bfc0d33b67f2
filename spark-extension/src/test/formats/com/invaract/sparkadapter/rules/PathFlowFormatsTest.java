package com.invaract.sparkadapter.rules;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReportedLineage;
import com.invaract.sparkadapter.testing.TableFormat;
import com.invaract.sparkadapter.testing.TaggedTables;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** As {@link PathFlowTest}, on Delta and Iceberg. */
class PathFlowFormatsTest {
  @ParameterizedTest
  @EnumSource(names = {"DELTA", "COPY_ON_WRITE"})
  void aPathHasTheTagsOfItsPartitionColumns(TableFormat format) {
    String create = "CREATE TABLE %s (day STRING, email STRING) $USING PARTITIONED BY (%s)";
    boolean isDelta = format == TableFormat.DELTA;
    Job job =
        format.given(
            create.formatted("by_mail", isDelta ? "email" : "truncate(8, email)"),
            create.formatted("by_day", "day"),
            TaggedTables.write("out/a", "SELECT 'old' AS x"));
    format.under(job, PathFlowTest.CONTRACT);

    for (String path :
        isDelta
            ? List.of("input_file_name()", "_metadata.file_path")
            : List.of("input_file_name()", "_file", "_partition")) {
      String write = TaggedTables.write("out/a", "SELECT " + path + " AS x FROM ");
      job.refuses(write + "by_mail", PathFlowTest.FLOW);
      ReportedLineage.plan(job, write + "by_day");
    }
  }
}
