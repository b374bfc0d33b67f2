package com.invaract.verification.bridge;

import java.io.File;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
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

  /** Holds for each lookup of a check. */
  public final Deadline deadline;

  /** When to read the files again, or 0 for never. */
  public final long rereadMs;

  private final Core core;
  private final long id;
  private final Message guide;
  private volatile Message publish;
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

    /** Returns what changes whenever the file does, if its folder's last listing showed that. */
    default String stamp(String location) {
      return null;
    }

    /** Replaces a file whole. */
    default void write(String location, byte[] bytes) throws IOException {
      throw new IOException("no file can be written");
    }

    /** Returns what to hide in what is published of a job that cannot start. */
    default List<Pattern> secrets() {
      return List.of();
    }
  }

  Gate(Core core, Message opened, Deadline deadline) {
    this.deadline = deadline;
    this.rereadMs = opened.has("rereadMs") ? opened.number("rereadMs") : 0;
    this.core = core;
    this.id = opened.number("gate");
    this.guide = opened.object("guide");
    this.warnings = new ArrayList<>(opened.texts("warnings"));
    this.publish = opened.has("publish") ? opened.object("publish") : null;
    JsonWriter close = new JsonWriter().value(Map.of("close", Map.of("gate", id)));
    CLEANER.register(this, () -> core.dispatch(close.toBytes()));
  }

  /** Does {@link Opening#open}. */
  public static Gate open(
      Core core,
      String engine,
      Map<String, String> settings,
      String workingDirectory,
      Files files) {
    return new Opening(core, engine, settings, files).open(workingDirectory);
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

  void warn(String warning) {
    warnings.add(warning);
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

  /**
   * Takes any of engineVersion, runId, name, user and startTimeMs. They can move the report and the
   * draft.
   */
  public void describeJob(Map<String, ?> job) {
    Message described = call("describeJob", Map.of("gate", id, "job", job)).object("described");
    publish = described.has("publish") ? described.object("publish") : null;
  }

  /** Tells the core of something that the engine has done, and returns what to publish of it. */
  public Message observe(Map<String, ?> observation) {
    return call("observe", Map.of("gate", id, "observation", observation)).object("observed");
  }

  /** Returns what a sandbox is to make at a place that the job is about to use. */
  public Message standIn(Map<String, ?> want) {
    return call("standIn", Map.of("gate", id, "want", want)).object("standIn");
  }

  /** Shows the core the files as they are now, and returns what to do. */
  public Message reread(Opening reading) {
    try {
      return reading.ask("reread", Map.of("gate", id)).object("reread");
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Puts the edit that is ready in force, and returns the guide that goes with it. */
  public Message adopt() {
    return call("adopt", Map.of("gate", id)).object("adopt");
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
}
