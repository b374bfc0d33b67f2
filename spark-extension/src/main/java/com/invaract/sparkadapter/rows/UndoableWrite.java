package com.invaract.sparkadapter.rows;

import com.invaract.sparkadapter.catalog.Folder;
import com.invaract.sparkadapter.holds.Holds;
import com.invaract.sparkadapter.holds.WrappedCommand;
import com.invaract.sparkadapter.observe.RowContractViolationException;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Message;
import java.io.IOException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * A write whose refusal by a row has more to undo than Spark's own abort does: a folder that it
 * made, or data that is held for its output.
 */
final class UndoableWrite {
  private final SparkSession session;
  private final Holds holds;
  private final LogicalPlan write;
  private final String commandId;
  private final Message pass;

  UndoableWrite(
      SparkSession session, Holds holds, LogicalPlan write, String commandId, Message pass) {
    this.session = session;
    this.holds = holds;
    this.write = write;
    this.commandId = commandId;
    this.pass = pass;
  }

  LogicalPlan asCommand() {
    return WrappedCommand.wrap(session, write, this::run);
  }

  private void run(WrappedCommand statement) {
    Folder newFolder = newFolder();
    try {
      statement.run(write);
    } catch (Exception e) {
      ContractViolationException refusal = RowContractViolationException.refusalIn(e);
      if (refusal == null) {
        throw e;
      }
      holds.onWriteEnd(commandId, true);
      if (newFolder != null) {
        delete(newFolder, refusal);
      }
      throw holds.onRefusal(session, Holds.requestsIn(pass), refusal);
    }
  }

  /**
   * Returns the folder that the write will make, or null if it makes none or that cannot be told.
   */
  private Folder newFolder() {
    if (!pass.has("newFolder")) {
      return null;
    }
    Folder folder = new Folder(session, pass.text("newFolder"));
    try {
      return folder.exists() ? null : folder;
    } catch (IOException e) {
      return null;
    }
  }

  private static void delete(Folder folder, Exception refusal) {
    try {
      folder.deleteRecursively();
    } catch (IOException e) {
      refusal.addSuppressed(new IOException("the new folder stays: " + e.getClass().getName()));
    }
  }
}
