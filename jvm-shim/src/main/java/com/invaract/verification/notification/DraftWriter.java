package com.invaract.verification.notification;

import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.bridge.Redaction;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** Puts a dry run's draft in its file, or failing that in the log. */
final class DraftWriter {
  private final Gate gate;
  private final Publisher.AtomicFiles files;
  private final Redaction redaction;

  /** The latest text that has reached the file or the log. */
  private volatile String delivered;

  private boolean hasWarned;

  DraftWriter(Gate gate, Publisher.AtomicFiles files, Redaction redaction) {
    this.gate = gate;
    this.files = files;
    this.redaction = redaction;
  }

  /** The path is known only once the job has been described. */
  void write() throws IOException {
    Message target = gate.publish().orElseThrow().object("draft");
    String path = target.text("path");
    if (path == null || leadsInto(path, target.texts("protectedPaths"))) {
      if (!hasWarned) {
        Log.warn("Invaract: the draft goes to the log, as its path leads to a file that is read");
      }
      hasWarned = true;
      return;
    }
    String text = gate.draft(redaction);
    if (!text.equals(delivered)) {
      files.write(path, text.getBytes(StandardCharsets.UTF_8));
      delivered = text;
    }
  }

  void logUnlessDelivered() {
    try {
      String text = gate.draft(redaction);
      if (!text.equals(delivered)) {
        delivered = text;
        Log.warn("Invaract drafted this contract:\n" + text);
      }
    } catch (RuntimeException | StackOverflowError e) {
      Log.warn("Invaract could not make its draft: " + e.getClass().getName());
    }
  }

  /** The core has compared the names. This follows the links on the local disk. */
  private static boolean leadsInto(String path, List<String> protectedPaths) {
    return protectedPaths.stream()
        .anyMatch(
            other -> {
              try {
                return real(path).startsWith(real(other));
              } catch (IOException | InvalidPathException notLocal) {
                return false;
              }
            });
  }

  private static Path real(String location) throws IOException {
    return new File(location.replaceFirst("^file:(//)?", "")).getCanonicalFile().toPath();
  }
}
