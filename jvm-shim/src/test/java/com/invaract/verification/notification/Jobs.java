package com.invaract.verification.notification;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Gate;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Gates on the real core, and the events that they give. */
final class Jobs {
  static final String PACKAGE = "com.invaract.verification.notification.";

  private static final String CONTRACT =
      """
      id: orders
      version: 1.0
      outputs: [{name: out, location: /out}]
      extensions: {owner: "team \\"hunter2\\" größe", hunter2: 0.5}
      """;

  private Jobs() {}

  /** Returns the real core, but for the time that it allows for a flush. */
  static Core flushingIn(int millis) {
    return request ->
        new String(Core.bundled().dispatch(request), UTF_8)
            .replaceFirst("\"flushMs\":\\d+", "\"flushMs\":" + millis)
            .getBytes(UTF_8);
  }

  /** Its flush has ample time on any machine. {@code report} may be null. */
  static Gate gate(String notifyConfig, Path report) {
    return gate(flushingIn(50_000), notifyConfig, report);
  }

  static Gate gate(Core core, String notifyConfig, Path report) {
    Map<String, String> files = Map.of("c.yaml", CONTRACT, "notify.properties", notifyConfig);
    Map<String, String> settings =
        new HashMap<>(Map.of("contract", "c.yaml", "notifyConfig", "notify.properties"));
    settings.put("report", report == null ? "" : report.toString());
    return Gate.open(
        core, "spark", settings, "file:/", (name, limit) -> files.get(name).getBytes(UTF_8));
  }

  /** Returns the event of a check that fails, as its plan is missing. */
  static String refusal(Gate gate) {
    Map<String, Object> request =
        Map.of(
            "root", 0,
            "parentCommands", List.of(),
            "lookupResults", List.of(),
            "session",
                Map.of(
                    "catalog",
                    "spark_catalog",
                    "namespace",
                    List.of("default"),
                    "settings",
                    Map.of()));
    return gate.check("check", out -> request.forEach((name, value) -> out.name(name).value(value)))
        .object("refuse")
        .texts("events")
        .get(0);
  }

  static List<String> refusals(Gate gate, int count) {
    return Stream.generate(() -> refusal(gate)).limit(count).toList();
  }

  static String passed(String refusal) {
    return refusal.replace("\"status\":\"FAILED\"", "\"status\":\"PASSED\"");
  }

  static void write(String location, byte[] bytes) throws IOException {
    Path file = Path.of(location);
    Files.createDirectories(file.getParent());
    Files.move(
        Files.write(Path.of(location + ".tmp"), bytes), file, StandardCopyOption.ATOMIC_MOVE);
  }

  static List<String> lines(Path file) throws IOException {
    return Files.exists(file) ? Files.readAllLines(file) : List.of();
  }

  /** With no SLF4J here, the log is standard error. */
  static String logOf(Runnable work) {
    PrintStream usual = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      work.run();
    } finally {
      System.setErr(usual);
    }
    return log.toString(UTF_8);
  }
}
