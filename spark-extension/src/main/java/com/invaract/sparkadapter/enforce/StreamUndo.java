package com.invaract.sparkadapter.enforce;

import com.invaract.sparkadapter.catalog.DeltaLogFiles;
import com.invaract.sparkadapter.catalog.Folder;
import com.invaract.sparkadapter.catalog.TableRef;
import com.invaract.verification.bridge.Message;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Takes back what Spark set up for a stream before the stream was refused. */
final class StreamUndo {
  private StreamUndo() {}

  static void run(SparkSession session, Message step) throws Exception {
    String kind = step.text("kind");
    switch (kind) {
      case "removeEmptyFolder":
        new Folder(session, step.text("path")).deleteIfEmpty();
        break;
      case "removeEmptyDeltaLog":
        Path table = new Path(step.text("path"));
        DeltaLogFiles log = new DeltaLogFiles(session.sessionState().newHadoopConf(), table);
        if (log.exists() && !log.hasAddsAfter(-1)) {
          new Folder(session, log.folder.toString()).deleteRecursively();
        }
        break;
      case "dropTable":
        if (!step.has("unlessDataIn") || new Folder(session, step.text("unlessDataIn")).isEmpty()) {
          TableRef created = new TableRef(session, step);
          created.catalog().dropTable(created.identifier);
        }
        break;
      default:
        throw new IllegalArgumentException(kind);
    }
  }
}
