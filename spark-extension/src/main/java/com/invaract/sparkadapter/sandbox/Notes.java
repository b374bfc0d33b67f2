package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.observe.Sandboxed;
import com.invaract.verification.bridge.JsonWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Leaves what the sandbox has to tell for the command that started it. */
final class Notes {
  private Notes() {}

  static void add(String kind, String message) {
    add(Map.of("kind", kind, "message", message));
  }

  static String summaryOf(Throwable failure) {
    return ExceptionUtils.getRootCauseMessage(failure).lines().findFirst().orElse("");
  }

  static void add(Map<?, ?> fields) {
    Map<Object, Object> note = new HashMap<>(fields);
    note.put("callSite", Sandboxed.callSite());
    try {
      Files.write(
          Paths.get(Sandboxed.FOLDER, "notes", UUID.randomUUID() + ".json"),
          new JsonWriter().value(note).toBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
