package com.invaract.verification.bridge;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Sends the core a job's settings, and then the files that it asks for. */
public final class Opening {
  /** An object store takes tens of milliseconds for each file, and a folder can have thousands. */
  private static final int READERS = 32;

  public final Gate.Files files;

  private final Core core;
  private final String engine;
  private final Map<String, String> settings;
  private final Map<String, Object> contents = new ConcurrentHashMap<>();

  /** The stamps of the files that this has sent, and of those that the reading before it did. */
  private final Map<String, String> stamps = new ConcurrentHashMap<>();

  private Map<String, String> earlierStamps = Map.of();

  private String workingDirectory = "file:/";
  private Deadline deadline;

  /**
   * Reads nothing yet.
   *
   * @param engine {@code spark} or {@code beamJava}
   * @param settings each key without the engine's prefix
   */
  public Opening(Core core, String engine, Map<String, String> settings, Gate.Files files) {
    this.core = core;
    this.engine = engine;
    this.settings = settings;
    this.files = files;
  }

  /** Returns the job's settings, with any that are pinned in their place. */
  public Map<String, String> settings() {
    return Pinned.over(core, engine, settings);
  }

  public Deadline deadline() {
    if (deadline == null) {
      Message limits = core.ask("deadline", request(Map.of("settings", settings())));
      deadline = new Deadline(limits.number("seconds"), limits.number("restSeconds"));
    }
    return deadline;
  }

  /**
   * Opens the gate.
   *
   * @param workingDirectory the URI against which the engine resolves a relative path
   * @throws com.invaract.verification.ContractViolationException if a setting or a file is bad
   */
  public Gate open(String workingDirectory) {
    this.workingDirectory = workingDirectory;
    Message opened = ask("open", Map.of()).object("opened");
    Gate gate = new Gate(core, opened, deadline());
    List<Message> copies = opened.objects("copies");
    try {
      if (!copies.isEmpty()) {
        deadline().within("the folder of copies", () -> keep(copies));
      }
    } catch (Exception | LinkageError e) {
      gate.warn(
          "Invaract could not keep its last good copies in registryCache: "
              + e.getClass().getName());
    }
    return gate;
  }

  private Void keep(List<Message> copies) throws IOException {
    for (Message copy : copies) {
      files.write(copy.text("location"), Base64.getDecoder().decode(copy.text("base64")));
    }
    return null;
  }

  /** Makes later readings, which do not read again what has kept its stamp since this one. */
  public Supplier<Opening> later() {
    Opening model = copy();
    model.earlierStamps = Map.copyOf(stamps);
    return model::copy;
  }

  private Opening copy() {
    Opening copy = new Opening(core, engine, settings, files);
    copy.workingDirectory = workingDirectory;
    copy.earlierStamps = earlierStamps;
    return copy;
  }

  /** Has the core take a file for unreadable, unless it has been read. */
  public void giveUpOn(String location) {
    contents.putIfAbsent(location, Map.of("error", "no answer"));
  }

  /** Returns the answer to a request that takes the settings and {@code more}, or its refusal. */
  public Message ask(String name, Map<String, ?> more) {
    while (true) {
      Message answer = core.call(new JsonWriter().value(Map.of(name, request(more))));
      if (answer.has("refuse")) {
        throw answer.object("refuse").toException();
      }
      if (!answer.has("read")) {
        return answer;
      }
      Message wanted = answer.object("read");
      int limit = (int) wanted.number("limit");
      wanted.texts("locations").stream()
          .collect(Collectors.groupingBy(Deadline::storeOf))
          .forEach(
              (store, all) ->
                  from(store, inParallel(all, it -> contents.putIfAbsent(it, read(it, limit)))));
      wanted.objects("fetches").stream()
          .collect(Collectors.groupingBy(it -> Deadline.storeOf(it.text("location"))))
          .forEach((store, all) -> fetchAll(store, all, limit));
    }
  }

  /** The same with no deadline, as the answer is what says how long that is. */
  Message askOfLocalFiles(String name) {
    while (true) {
      Message answer = core.call(new JsonWriter().value(Map.of(name, request(Map.of()))));
      if (!answer.has("read")) {
        return answer;
      }
      Message wanted = answer.object("read");
      wanted
          .texts("locations")
          .forEach(it -> contents.put(it, read(it, (int) wanted.number("limit"))));
    }
  }

  /** Returns what {@code read} does, or refuses the job if the store does not answer. */
  public <T> T from(String store, Callable<T> read) {
    try {
      return deadline().notAgain().within(store, store, read, contents::size);
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw Refusals.unverifiable(
          "The gate's files cannot be read: "
              + (e instanceof Deadline.NoAnswer ? e.getMessage() : e.getClass().getName()),
          "Check that the job can reach that store. If it is only slow, raise readTimeoutSeconds.");
    }
  }

  private Map<String, Object> request(Map<String, ?> more) {
    Map<String, Object> request = new HashMap<>(more);
    request.put("engine", engine);
    request.putIfAbsent("settings", settings);
    request.put("workingDirectory", workingDirectory);
    // A read that was given up on may yet add to them.
    request.put("files", new HashMap<>(contents));
    return request;
  }

  /** The core can do without these, so a store that gives no answer refuses nothing here. */
  private void fetchAll(String store, List<Message> fetches, int limit) {
    Consumer<Message> fetch =
        it -> {
          String location = it.text("location");
          contents.putIfAbsent(
              location,
              it.fields().get("headers") == null
                  ? read(location, limit)
                  : HttpGet.of(location, it.textsByName("headers"), limit));
        };
    try {
      deadline().notAgain().within(store, store, inParallel(fetches, fetch), contents::size);
    } catch (Exception noAnswer) {
      fetches.forEach(it -> giveUpOn(it.text("location")));
    }
  }

  private static <T> Callable<Void> inParallel(List<T> items, Consumer<T> read) {
    Queue<T> unread = new ConcurrentLinkedQueue<>(items);
    Runnable reader =
        () -> {
          for (T item = unread.poll(); item != null; item = unread.poll()) {
            read.accept(item);
          }
        };
    return () -> {
      List<FutureTask<?>> readers = new ArrayList<>();
      while (readers.size() < Math.min(READERS, items.size())) {
        readers.add(new FutureTask<>(reader, null));
      }
      readers.forEach(Deadline::start);
      for (FutureTask<?> task : readers) {
        Failures.resultOf(task);
      }
      return null;
    };
  }

  private Object read(String location, int limit) {
    try {
      String stamp = files.stamp(location);
      if (stamp != null && stamp.equals(earlierStamps.get(location))) {
        stamps.put(location, stamp);
        return Map.of("same", Map.of());
      }
      byte[] bytes = files.read(location, limit);
      if (stamp != null && bytes != null) {
        stamps.put(location, stamp);
      }
      return bytes == null
          ? Map.of("folder", files.list(location))
          : Map.of("base64", Base64.getEncoder().encodeToString(bytes));
    } catch (IOException | RuntimeException | LinkageError e) {
      return Map.of("error", e.getClass().getSimpleName() + ": " + e.getMessage());
    }
  }
}
