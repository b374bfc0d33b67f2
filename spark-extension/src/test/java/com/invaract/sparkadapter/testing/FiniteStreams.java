package com.invaract.sparkadapter.testing;

import java.nio.file.Files;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** Streams that take what there is and stop. */
public final class FiniteStreams {
  private FiniteStreams() {}

  /** Returns a stream of the rows {@code 1,a} and {@code 2,null}, read from {@code $DIR/in}. */
  public static Dataset<Row> input(Job job) {
    if (!Files.exists(job.folder.resolve("in"))) {
      job.file("in/rows.json", "{\"id\": 1, \"name\": \"a\"}\n{\"id\": 2}\n");
    }
    return job.spark.readStream().schema("id long, name string").json(job.path("in"));
  }

  /** The checkpoint lies outside the job's folder, as it is no part of its data. */
  public static DataStreamWriter<Row> writer(Dataset<Row> rows) {
    return rows.writeStream()
        .trigger(Trigger.AvailableNow())
        .option(
            "checkpointLocation",
            Engine.HOME.resolve("checkpoint-" + System.nanoTime()).toString());
  }

  /** Waits for the stream to end, and throws what stopped it. */
  public static void finish(StreamingQuery stream) throws Throwable {
    try {
      if (!stream.awaitTermination(240_000)) {
        stream.stop();
        throw new TimeoutException("the stream is still running");
      }
    } catch (StreamingQueryException e) {
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      throw cause;
    }
  }
}
