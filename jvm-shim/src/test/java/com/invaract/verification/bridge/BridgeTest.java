package com.invaract.verification.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.Violation;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Phaser;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BridgeTest {
  private static final String VERSION = "com/invaract/native/version.txt";

  @TempDir Path folder;

  @Test
  void jsonComesBackAsItWasWritten() {
    Object value =
        Map.of(
            "a\"\\", Arrays.asList(null, true, false, -7L, "\n\u0001größe😀", List.of(), Map.of()));

    assertThat(JsonReader.read(new JsonWriter().value(value).toBytes())).isEqualTo(value);
    assertThat(JsonReader.read("\"\\n\\t\\/\\\"\"".getBytes(UTF_8))).isEqualTo("\n\t/\"");
  }

  @Test
  void aRequestThatTheCoreCannotServeIsARefusal() {
    assertThatThrownBy(() -> Core.bundled().call(new JsonWriter().value("nonsense")))
        .isInstanceOf(ContractViolationException.class)
        .hasMessageContaining(
            "[UNVERIFIABLE_WRITE] Invaract's core failed: the request is malformed");
  }

  @Test
  void theFilesOfAFolderAreReadSideBySide() {
    Phaser bothAreBeingRead = new Phaser(2);
    Gate.Files store =
        new Gate.Files() {
          @Override
          public byte[] read(String location, int limit) {
            if (location.equals("all")) {
              return null;
            }
            bothAreBeingRead.arriveAndAwaitAdvance();
            String id = location.substring(4, 5);
            return ("{id: " + id + ", version: '1.0', outputs: [{name: o, location: " + id + "}]}")
                .getBytes(UTF_8);
          }

          @Override
          public List<String> list(String name) {
            return List.of("a.yaml", "b.yaml");
          }
        };

    Gate gate = Gate.open(Core.bundled(), "spark", Map.of("contract", "all"), "file:/", store);

    assertThat(gate.warnings().get(0)).contains("2 contracts");
  }

  @Test
  void overlappingMatchesOfSeveralRegexesAreHiddenAsOne() {
    Redaction redaction = new Redaction();
    redaction.add(Pattern.compile("abc"));
    redaction.add(Pattern.compile("cd|red"));

    assertThat(redaction.hide("-abcd-", List.of())).isEqualTo("-*********(redacted)-");
  }

  @Test
  void theModeIsReadAsTheCoreReadsIt() throws IOException {
    assertThat(withoutCore().objects("modes"))
        .isNotEmpty()
        .allSatisfy(
            it ->
                assertThat(Mode.of(it.textsByName("settings")).name())
                    .as(it.fields().toString())
                    .isEqualToIgnoringCase(it.text("mode")));
  }

  @Test
  void aCoreThatCannotBeLoadedIsRefusedInTheWordsOfEveryShim() throws IOException {
    Message expected = withoutCore().object("cannotLoad");

    ContractViolationException refusal =
        Refusals.cannotLoad(expected.text("cause"), expected.text("fix"));

    assertThat(refusal).hasMessage(expected.text("message"));
    assertThat(refusal.getViolations())
        .singleElement()
        .returns(expected.text("type"), Violation::getType)
        .returns(expected.text("problem"), Violation::getMessage)
        .returns(expected.text("fix"), Violation::getRemediation);
    assertThat(Mode.warnMessage(refusal))
        .isEqualTo(expected.text("warningPrefix") + expected.text("message"));
  }

  /** The tests of the core and of the Python shim read the same cases. */
  private static Message withoutCore() throws IOException {
    String json = Files.readString(Path.of("../tests/conformance/without-core.json"));
    // The shim reads only the core's JSON, which has no spaces between its tokens.
    return Message.parse(json.replaceAll("(\"(?:[^\"\\\\]|\\\\.)*+\")|\\s+", "$1"));
  }

  @Test
  void eachClassLoaderLoadsACopyOfItsOwn() throws Throwable {
    assertThat(helloFromNewLoader()).contains("\"protocol\":4").isEqualTo(helloFromNewLoader());
  }

  @Test
  void anUnusableTemporaryFolderIsPassedOver() throws Throwable {
    String usual = System.setProperty("java.io.tmpdir", folder.resolve("absent").toString());
    try {
      assertThat(helloFromNewLoader()).contains("\"protocol\":4");
    } finally {
      System.setProperty("java.io.tmpdir", usual);
    }
  }

  @Test
  void anUnsupportedPlatformIsNamed() {
    String usual = System.setProperty("os.arch", "s390x");
    try {
      assertThatThrownBy(this::helloFromNewLoader)
          .hasMessageFindingMatch("cannot be loaded: the jar has no build for (linux|macos)-s390x")
          .hasMessageContainingAll("[UNVERIFIABLE_WRITE]", "A release runs on Linux with glibc");
    } finally {
      System.setProperty("os.arch", usual);
    }
  }

  @Test
  void aLibraryOfAnotherVersionIsRefused() throws IOException {
    Files.createDirectories(folder.resolve(VERSION).getParent());
    Files.writeString(folder.resolve(VERSION), "9.9.9");

    assertThatThrownBy(this::helloFromNewLoader)
        .hasMessageContaining("and the jar needs version 9.9.9 (protocol 4)");
  }

  @Test
  void aPathThatTheUserNamesIsTheOnlyOneTried() {
    System.setProperty(NativeLoader.PATH_PROPERTY, folder.resolve("absent.so").toString());
    try {
      assertThatThrownBy(this::helloFromNewLoader)
          .hasMessageContainingAll("native library cannot be loaded", "absent.so");
    } finally {
      System.clearProperty(NativeLoader.PATH_PROPERTY);
    }
  }

  /** Files in {@code folder} hide those of the jar. */
  private String helloFromNewLoader() throws Throwable {
    String resources = Core.class.getResource("/" + VERSION).toString().replace(VERSION, "");
    URL[] path = {
      folder.toUri().toURL(),
      Core.class.getProtectionDomain().getCodeSource().getLocation(),
      URI.create(resources).toURL()
    };
    try (URLClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
      Class<?> core = loader.loadClass(Core.class.getName());
      Object bundled = core.getMethod("bundled").invoke(null);
      Object request = "{\"hello\":{}}".getBytes(UTF_8);
      return new String(
          (byte[]) core.getMethod("dispatch", byte[].class).invoke(bundled, request), UTF_8);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
