package com.invaract.sparkadapter.testing;

import com.invaract.verification.bridge.Core;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The core's table of commands, as the page that is generated from it has it. */
public final class CommandTable {
  /** Each class, and the title of its section: Checked, Refused, or such as "Safe: Cache". */
  public static final Map<String, String> TREATMENTS = read();

  private CommandTable() {}

  public static boolean isOnClasspath(String name) {
    return CommandTable.class.getResource("/" + name.replace('.', '/') + ".class") != null;
  }

  /** Returns the real core, which also adds each class that it is shown to {@code reached}. */
  public static Core recordingInto(Set<String> reached) {
    return request -> {
      reached.addAll(
          ReadableRequests.readable(request).at("/check/plan/classes").findValuesAsText("name"));
      return Core.bundled().dispatch(request);
    };
  }

  private static Map<String, String> read() {
    Path page = Path.of(System.getProperty("repository"), "docs", "spark-commands.md");
    Map<String, String> treatments = new TreeMap<>();
    String section = "";
    try {
      for (String line : Files.readAllLines(page)) {
        if (line.startsWith("## ")) {
          section = line.substring(3);
        } else if (line.startsWith("| `") && !section.endsWith("procedures")) {
          String[] cells = line.replace("`", "").split(" ?\\| ", -1);
          String owner = cells[1].startsWith(".") ? "org.apache.spark.sql" + cells[1] : cells[1];
          for (String name : cells[2].split(", ", -1)) {
            treatments.put(owner + "." + name, section);
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return treatments;
  }
}
