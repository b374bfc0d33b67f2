package com.invaract.verification.bridge;

import java.io.File;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The settings and the contract of one application, compiled and held by the core. */
public final class Gate {
  private static final Cleaner CLEANER = Cleaner.create();

  private final Core core;
  private final long id;
  private final Message guide;
  private final Message publish;
  private final List<String> warnings;

  /** Reads the files that settings name, through the engine's file systems. */
  @FunctionalInterface
  public interface Files {
    /** Returns at most {@code limit} bytes of the file, or null if it is a folder. */
    byte[] read(String location, int limit) throws IOException;

    /** Returns the names in a folder. That of a folder ends in a slash. */
    default List<String> list(String folder) throws IOException {
      throw new IOException("it is a folder");
    }

    /** Replaces a file whole. */
    default void write(String location, byte[] bytes) throws IOException {
      throw new IOException("no file can be written");
    }

    /** Returns what to hide in the report of a job that cannot start. */
    default List<Pattern> secrets() {
      return List.of();
    }
  }

  private Gate(Core core, Message opened) {
    this.core = core;
    this.id = opened.number("gate");
    this.guide = opened.object("guide");
    this.warnings = opened.texts("warnings");
    this.publish = opened.has("publish") ? opened.object("publish") : null;
    JsonWriter close = new JsonWriter().value(Map.of("close", Map.of("gate", id)));
    CLEANER.register(this, () -> core.dispatch(close.toBytes()));
  }

  /**
   * Opens a gate.
   *
   * @param engine {@code spark} or {@code beamJava}
   * @param settings each key without the engine's prefix
   * @param workingDirectory the URI against which the engine resolves a relative path
   * @throws com.invaract.verification.ContractViolationException if a setting or a file is bad
   */
  public static Gate open(
      Core core,
      String engine,
      Map<String, String> settings,
      String workingDirectory,
      Files files) {
    Map<String, Object> contents = new HashMap<>();
    Map<String, Object> request =
        Map.of(
            "engine",
            engine,
            "settings",
            settings,
            "workingDirectory",
            workingDirectory,
            "files",
            contents);
    while (true) {
      Message answer = core.call(new JsonWriter().value(Map.of("open", request)));
      if (answer.has("opened")) {
        return new Gate(core, answer.object("opened"));
      }
      if (!answer.has("read")) {
        Message refusal = answer.object("refuse");
        RuntimeException stop = refusal.toException();
        if (refusal.has("report")) {
          try {
            leaveReport(refusal.object("report"), files);
          } catch (IOException | RuntimeException | LinkageError e) {
            // A file system's message quotes the URI, which may hold credentials.
            stop.addSuppressed(new IOException("no report was written: " + e.getClass().getName()));
          }
        }
        throw stop;
      }
      Message wanted = answer.object("read");
      for (String location : wanted.texts("locations")) {
        contents.put(location, read(files, location, (int) wanted.number("limit")));
      }
    }
  }

  /** Does {@link Files#list} for a folder on this host's disk. */
  public static List<String> namesIn(File folder) throws IOException {
    File[] entries = folder.listFiles();
    if (entries == null) {
      throw new IOException("the folder cannot be listed");
    }
    return Stream.of(entries)
        .map(it -> it.getName() + (it.isDirectory() ? "/" : ""))
        .collect(Collectors.toList());
  }

  /** Returns what to log at start. */
  public List<String> warnings() {
    return warnings;
  }

  /** Returns what the core wants to be told of a plan, and what it does not. */
  public Message guide() {
    return guide;
  }

  /** Asks for a verdict by the request of this name. {@code body} writes what is to be checked. */
  public Message check(String name, Consumer<JsonWriter> body) {
    return check(name, body, UnaryOperator.identity());
  }

  /** The same for a request to whose bytes {@code attach} adds what is not JSON. */
  public Message check(String name, Consumer<JsonWriter> body, UnaryOperator<byte[]> attach) {
    JsonWriter request = new JsonWriter().beginObject().name(name).beginObject();
    body.accept(request.name("gate").number(id));
    try {
      return core.call(attach.apply(request.endObject().endObject().toBytes()));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns where the job's events and report go, unless nothing is published of it. */
  public Optional<Message> publish() {
    return Optional.ofNullable(publish);
  }

  /** Takes any of engineVersion, runId, name, user and startTimeMs, for events and the report. */
  public void describeJob(Map<String, ?> job) {
    call("describeJob", Map.of("gate", id, "job", job));
  }

  /** Tells the core of something that the engine has done, and returns what to publish of it. */
  public Message observe(Map<String, ?> observation) {
    return call("observe", Map.of("gate", id, "observation", observation)).object("observed");
  }

  /** Returns report.json, as the job stands now. */
  public byte[] report() {
    return document("report");
  }

  /** Returns report.html for a report, which may have been redacted. */
  public static byte[] page(byte[] report) {
    return Core.bundled().bare("page", Map.of(), report);
  }

  /** Returns the contract, in YAML, that a dry run has drafted so far. */
  public String draft(Redaction redaction) {
    byte[] seen = redaction.apply("draft", document("draft"));
    return new String(Core.bundled().bare("draftText", Map.of(), seen), StandardCharsets.UTF_8);
  }

  private byte[] document(String name) {
    try {
      return core.bare(new JsonWriter().value(Map.of(name, Map.of("gate", id))).toBytes());
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private Message call(String name, Map<String, ?> fields) {
    try {
      return core.call(new JsonWriter().value(Map.of(name, fields)));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private static void leaveReport(Message report, Files files) throws IOException {
    Redaction redaction = new Redaction();
    files.secrets().forEach(redaction::add);
    byte[] json = redaction.apply("report", report.text("json").getBytes(StandardCharsets.UTF_8));
    files.write(report.text("jsonPath"), json);
    files.write(report.text("pagePath"), page(json));
  }

  private static Object read(Files files, String location, int limit) {
    try {
      byte[] bytes = files.read(location, limit);
      return bytes == null
          ? Map.of("folder", files.list(location))
          : Map.of("base64", Base64.getEncoder().encodeToString(bytes));
    } catch (IOException | RuntimeException | LinkageError e) {
      return Map.of("error", e.getClass().getSimpleName() + ": " + e.getMessage());
    }
  }
}
