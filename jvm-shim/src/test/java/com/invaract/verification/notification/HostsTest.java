package com.invaract.verification.notification;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Gate;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The library in JVMs of their own, set up as strict or unusual hosts have them. */
@Timeout(120)
class HostsTest {
  @TempDir Path folder;

  /** Opens a gate, and returns how many checks it has on record after each further one. */
  public static final class Checks implements IntSupplier {
    private final Gate gate = Jobs.gate(Core.bundled(), "sink.enabled=false", Path.of("unwritten"));

    @Override
    public int getAsInt() {
      Jobs.refusal(gate);
      return new String(gate.report(), UTF_8).split("\"writeKey\"", -1).length - 1;
    }
  }

  /** Prints the counts of two gates, each of a class loader of its own, that are used in turn. */
  public static final class TwoLoaders {
    public static void main(String[] arguments) throws Exception {
      IntSupplier first = checks();
      IntSupplier second = checks();
      int before = second.getAsInt();
      int most = IntStream.generate(first).limit(100).max().orElseThrow();
      System.out.println(before + " " + most + " " + second.getAsInt());
    }

    private static IntSupplier checks() throws Exception {
      List<URL> path = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        path.add(new File(entry).toURI().toURL());
      }
      ClassLoader loader =
          new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
      return loader
          .loadClass(Checks.class.getName())
          .asSubclass(IntSupplier.class)
          .getConstructor()
          .newInstance();
    }

    private TwoLoaders() {}
  }

  /** Opens the deepest contract that there can be, with as little stack as the JVM will allow. */
  public static final class EndOfStack {
    private static final String TYPE = "struct<a:".repeat(64) + "int" + ">".repeat(64);

    private static final byte[] CONTRACT =
        ("{id: c, version: 1.0, outputs: [{name: out, location: /out, schema: {fields: ["
                + "{name: a, type: struct, properties: [".repeat(29)
                + ("{name: a, type: '" + TYPE + "'}")
                + "]}".repeat(29)
                + "]}}]}")
            .getBytes(UTF_8);

    public static void main(String[] arguments) {
      open();
      descend();
      System.out.println("opened");
    }

    @SuppressWarnings("InfiniteRecursion")
    private static void descend() {
      try {
        descend();
      } catch (StackOverflowError e) {
        open();
      }
    }

    private static void open() {
      Gate.open(Core.bundled(), "spark", Map.of("contract", "c"), "file:/", (name, n) -> CONTRACT);
    }

    private EndOfStack() {}
  }

  @Test
  void twoClassLoadersHaveACoreEachAndJniIsUsedAsItsCheckerWants() throws Exception {
    assertThat(run(List.of(), TwoLoaders.class, "-Xcheck:jni")).containsExactly("1 100 2");
  }

  @Test
  void aCallAtTheEndOfAThreadsStackDoesNotKillTheJvm() throws Exception {
    assertThat(run(List.of(), EndOfStack.class)).containsExactly("opened");
  }

  @Test
  void aTemporaryFolderThatIsMountedNoexecIsPassedOver() throws Exception {
    Path temporary = Files.createDirectory(folder.resolve("noexec"));
    // The mount is seen only by the command, and ends with it.
    String mount = "mount -t tmpfs -o noexec tmpfs \"$0\" && cp /bin/sh \"$0\" && ! \"$0/sh\" -c :";
    List<String> hardened =
        List.of("unshare", "-Urm", "sh", "-c", mount + " 2>&- && exec \"$@\"", temporary + "");
    assumeTrue(succeeds(hardened), "this host lets no user make a mount of their own");

    assertThat(run(hardened, TwoLoaders.class, "-Djava.io.tmpdir=" + temporary))
        .containsExactly("1 100 2");
    assertThat(folder.toFile().list()).as("what is left").containsExactly("noexec");
  }

  private static boolean succeeds(List<String> wrapper) throws InterruptedException {
    try {
      return new ProcessBuilder(wrapper).start().waitFor() == 0;
    } catch (IOException e) {
      return false;
    }
  }

  /** Returns all that the JVM printed. */
  private List<String> run(List<String> wrapper, Class<?> main, String... flags) throws Exception {
    List<String> command = new ArrayList<>(wrapper);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(flags));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:-CreateCoredumpOnCrash"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    // The JVM would announce these.
    builder.environment().keySet().removeIf(name -> name.matches("_?(JAVA|JDK)_.*OPTIONS"));
    Process jvm = builder.redirectErrorStream(true).start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    assertThat(jvm.waitFor()).as(output).isZero();
    return output.lines().toList();
  }
}
