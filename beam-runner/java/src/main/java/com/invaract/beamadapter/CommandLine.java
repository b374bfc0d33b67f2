package com.invaract.beamadapter;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The gate's flags as the process was given them, for a job that does not pass them to Beam. */
final class CommandLine {
  private CommandLine() {}

  static List<String> flags() {
    // The JVM's record has no quotes, and the system's is cut short if the class path is long.
    List<String> words = ours(System.getProperty("sun.java.command", "").split(" ", -1));
    if (words.isEmpty()) {
      return words;
    }
    List<String> exact = ours(ProcessHandle.current().info().arguments().orElse(new String[0]));
    return exact.size() == words.size() ? exact : words;
  }

  /** Returns the main class, or the jar that was run. */
  static String program() {
    String first = System.getProperty("sun.java.command", "").split(" ", -1)[0];
    return first.substring(first.lastIndexOf('/') + 1).replaceFirst("\\.jar$", "");
  }

  private static List<String> ours(String[] arguments) {
    return Stream.of(arguments)
        .filter(it -> it.startsWith("--invaract"))
        .collect(Collectors.toList());
  }
}
