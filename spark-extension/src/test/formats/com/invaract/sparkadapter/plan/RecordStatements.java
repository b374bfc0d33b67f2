package com.invaract.sparkadapter.plan;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReadableRequests;
import com.invaract.sparkadapter.testing.ReportedLineage;
import com.invaract.sparkadapter.testing.TableFormat;
import com.invaract.verification.bridge.Core;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Records what crosses to the core for each of statements.sql. Fuzzing starts from these. */
public final class RecordStatements {
  private static final String COLUMNS =
      "(id long, name string, amount decimal(12,2), cap decimal(12,2), day date,"
          + " address struct<zip: string, street: string>)";

  private RecordStatements() {}

  /** Takes the folder of the recordings. */
  public static void main(String[] arguments) throws IOException {
    try {
      record(Path.of(arguments[0]));
    } finally {
      Engine.context().stop();
    }
  }

  private static void record(Path folder) throws IOException {
    Job job =
        TableFormat.DELTA.given(
            "CREATE TABLE orders " + COLUMNS + " USING parquet",
            "CREATE TABLE people (id long, email string) USING parquet",
            "CREATE TABLE out " + COLUMNS + " USING parquet",
            "CREATE TABLE ruled " + COLUMNS + " USING parquet",
            "CREATE TABLE out_days (id long, name char(3), day date) USING parquet PARTITIONED BY"
                + " (day)",
            "CREATE TABLE out_delta " + COLUMNS + " USING delta",
            "CREATE TABLE ice.$DB.out (id long, name string) " + TableFormat.COPY_ON_WRITE.using,
            "CREATE TABLE ice.$DB.out_deltas (id long, name string) "
                + TableFormat.MERGE_ON_READ.using,
            "CREATE TABLE h2.PUBLIC.out (id long, name string)");
    List<String> requests = new ArrayList<>();
    job.core =
        request -> {
          requests.add(ReadableRequests.readable(request).toString());
          return Core.bundled().dispatch(request);
        };
    String contract =
        Files.readString(folder.resolve("lake.yaml"))
            .replace("/iceberg/lake", "/iceberg/$DB")
            .replace("mem:lake", "mem:$DB")
            .replace("/lake/", "$DIR/");
    TableFormat.DELTA.under(job, contract.substring(contract.indexOf("inputs:")), "mode=warn");

    List<String> lines = new ArrayList<>();
    String statements = Files.readString(folder.resolve("statements.sql"));
    for (String statement : statements.strip().split(";\n", -1)) {
      requests.clear();
      ReportedLineage.plan(job, statement);
      // The last request has the replies to all of the core's questions.
      lines.add(
          requests
              .get(requests.size() - 1)
              .replace(job.folder.toString(), "/lake")
              .replace(job.database, "lake")
              .replaceFirst("\"gate\":\\d+", "\"gate\":0"));
    }
    Files.write(folder.resolve("statements.jsonl"), lines);
  }
}
