package com.invaract.sparkadapter;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** As {@link PathFlowTest}, on Delta and Iceberg. */
class PathFlowFormatsTest {
  @ParameterizedTest
  @EnumSource(names = {"DELTA", "COPY_ON_WRITE"})
  void aPathHasTheTagsOfItsPartitionColumns(Format format) {
    String create = "CREATE TABLE %s (day STRING, email STRING) $USING PARTITIONED BY (%s)";
    boolean isDelta = format == Format.DELTA;
    Job job =
        format.given(
            create.formatted("by_mail", isDelta ? "email" : "truncate(8, email)"),
            create.formatted("by_day", "day"),
            People.write("out/a", "SELECT 'old' AS x"));
    format.under(job, PathFlowTest.CONTRACT);

    for (String path :
        isDelta
            ? List.of("input_file_name()", "_metadata.file_path")
            : List.of("input_file_name()", "_file", "_partition")) {
      String write = People.write("out/a", "SELECT " + path + " AS x FROM ");
      job.refuses(write + "by_mail", PathFlowTest.FLOW);
      Traces.plan(job, write + "by_day");
    }
  }
}
