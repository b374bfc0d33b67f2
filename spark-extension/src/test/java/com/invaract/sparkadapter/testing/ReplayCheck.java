package com.invaract.sparkadapter.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.invaract.verification.bridge.Core;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.function.Executable;

/**
 * Has every gate of a test class keep a report, and afterwards asserts that {@code invaract check}
 * gives each of its checks the verdict that the live gate gave, with the same violations.
 */
public final class ReplayCheck implements BeforeAllCallback, AfterAllCallback {
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final Map<String, String> FLAGS =
      Map.of("contract", "--contract", "waivers", "--waivers", "locationMap", "--location-map");

  /** Null outside such a class. */
  private static volatile List<Recording> recordings;

  static Core coreOf(Job job) {
    return recordings == null ? job.core : new Recording(job);
  }

  /** Whether a job that classes share needs a new gate, for this class's checks to be replayed. */
  static boolean misses(Job job) {
    return recordings != null && recordings.stream().noneMatch(it -> it.job == job);
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    recordings = Boolean.getBoolean("replays") ? new CopyOnWriteArrayList<>() : null;
  }

  @Override
  public void afterAll(ExtensionContext context) {
    List<Recording> all = recordings;
    recordings = null;
    if (all != null) {
      assertAll(all.stream().map(it -> (Executable) it::replay));
      int checks = all.stream().mapToInt(it -> it.checks).sum();
      int refusals = all.stream().mapToInt(it -> it.refusals).sum();
      assertThat(checks).as("the checks that were replayed").isPositive();
      System.out.printf("Replayed %d checks, with %d refusals%n", checks, refusals);
    }
  }

  /** The shim is not told of the report, so it registers no listener and writes no file. */
  private static final class Recording implements Core {
    private final Job job;
    private final Core core;
    private JsonNode open;
    private long gate;
    private int checks;
    private int refusals;

    Recording(Job job) {
      this.job = job;
      this.core = job.core;
    }

    @Override
    public byte[] dispatch(byte[] request) {
      try {
        if (starts(request, "open")) {
          return open(JSON.readTree(request));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      byte[] answer = core.dispatch(request);
      refusals += starts(answer, "refuse") ? 1 : 0;
      return answer;
    }

    private byte[] open(JsonNode request) throws IOException {
      ObjectNode settings = (ObjectNode) request.at("/open/settings");
      // A dry run has no verdict of its own to repeat.
      if (settings.has("dryRun")) {
        return core.dispatch(JSON.writeValueAsBytes(request));
      }
      boolean publishes = settings.has("report") || settings.has("notifyConfig");
      settings.putIfAbsent("report", settings.textNode("unwritten"));
      JsonNode answer = JSON.readTree(core.dispatch(JSON.writeValueAsBytes(request)));
      if (answer.get("opened") instanceof ObjectNode opened) {
        open = request.get("open");
        gate = opened.get("gate").asLong();
        recordings.add(this);
        if (!publishes) {
          opened.remove("publish");
        }
      }
      return JSON.writeValueAsBytes(answer);
    }

    void replay() throws Exception {
      byte[] request = JSON.writeValueAsBytes(Map.of("report", Map.of("gate", gate)));
      String report = new String(Core.bundled().bare(request), UTF_8);
      JsonNode live = JSON.readTree(report).get("contractVerification");
      checks = live.size();
      assertThat(live.findValuesAsText("status").stream().filter("FAILED"::equals).count())
          .as("the failures on record in " + report)
          .isGreaterThanOrEqualTo(refusals);
      if (live.isEmpty()) {
        return;
      }
      Path folder = Files.createTempDirectory(Engine.HOME, "replay");
      List<String> arguments = new ArrayList<>(List.of("check", "--format", "json"));
      arguments.add(Files.writeString(folder.resolve("report.json"), report).toString());
      arguments.addAll(restoreFiles(folder));

      Cli done = Cli.run(arguments);

      boolean hasFailed = JSON.readTree(report).get("status").asText().equals("FAIL");
      assertThat(done.status()).as("%s: %s", folder, done.output()).isEqualTo(hasFailed ? 1 : 0);
      String json = done.output().substring(done.output().indexOf("[\n"));
      JsonNode replayed = JSON.readTree(json.replace(folder.toString(), "")).at("/0/checks");
      assertThat(verdicts(replayed)).as(folder.toString()).isEqualTo(verdicts(live));
    }

    /** Puts the files that the gate read below {@code folder}, as tests write over theirs. */
    private List<String> restoreFiles(Path folder) throws IOException {
      for (Map.Entry<String, JsonNode> file : open.get("files").properties()) {
        if (file.getValue().has("base64")) {
          Path copy = below(folder, file.getKey());
          Files.createDirectories(copy.getParent());
          Files.write(copy, Base64.getDecoder().decode(file.getValue().get("base64").asText()));
        }
      }
      JsonNode settings = open.get("settings");
      return FLAGS.keySet().stream()
          .filter(settings::has)
          .map(key -> FLAGS.get(key) + "=" + below(folder, settings.get(key).asText()))
          .toList();
    }
  }

  /** A message can name a file by its URI, or an alias that a report withholds beside a key. */
  private static List<String> verdicts(JsonNode checks) {
    List<String> verdicts = new ArrayList<>();
    for (JsonNode check : checks) {
      for (JsonNode violation : check.get("violations")) {
        ((ObjectNode) violation).remove(List.of("contractFile", "message"));
      }
      verdicts.add(check.get("status") + " " + check.get("violations") + check.get("waived"));
    }
    return verdicts;
  }

  private static Path below(Path folder, String location) {
    return folder.resolve(location.replaceFirst("^(file:)?/*", ""));
  }

  private static boolean starts(byte[] json, String key) {
    return new String(json, 0, Math.min(json.length, 12), UTF_8).startsWith("{\"" + key + "\"");
  }
}
