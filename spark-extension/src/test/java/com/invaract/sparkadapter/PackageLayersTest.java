package com.invaract.sparkadapter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The packages of the jar depend on each other in one direction only. */
class PackageLayersTest {
  private static final String ROOT = "com.invaract.sparkadapter";

  /** From the top down. A package may use only those after it. */
  private static final List<String> LAYERS =
      List.of(
          ROOT,
          ROOT + ".sandbox",
          ROOT + ".attach",
          ROOT + ".enforce",
          ROOT + ".rows",
          ROOT + ".holds",
          ROOT + ".observe",
          ROOT + ".catalog",
          ROOT + ".plan",
          ROOT + ".compat");

  /** One class's use of a class in another package. */
  private record Use(String user, String used) {}

  private static List<Use> uses;

  @BeforeAll
  static void readTheJar() throws URISyntaxException {
    Path jar =
        Path.of(
            InvaractSparkPlugin.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text, true);
    int status =
        ToolProvider.findFirst("jdeps")
            .orElseThrow()
            .run(out, out, "-verbose:class", jar.toString());
    assertThat(status).as(text.toString()).isZero();
    uses =
        Pattern.compile("^ +(\\S+) +-> +(\\S+)", Pattern.MULTILINE)
            .matcher(text.toString())
            .results()
            .map(line -> new Use(line.group(1), line.group(2)))
            .filter(use -> use.user().startsWith(ROOT))
            .toList();
  }

  @Test
  void everyPackageHasItsLayer() {
    assertThat(uses.stream().map(use -> packageOf(use.user())).distinct())
        .containsExactlyInAnyOrderElementsOf(LAYERS);
  }

  @Test
  void noPackageUsesOneAboveIt() {
    assertThat(uses)
        .filteredOn(use -> use.used().startsWith(ROOT))
        .isNotEmpty()
        .filteredOn(use -> layerOf(use.used()) < layerOf(use.user()))
        .isEmpty();
  }

  @Test
  void onlyCompatWalksTheStack() {
    assertThat(uses)
        .filteredOn(use -> use.used().equals(StackWalker.class.getName()))
        .extracting(use -> packageOf(use.user()))
        .containsOnly(ROOT + ".compat");
  }

  private static int layerOf(String type) {
    return LAYERS.indexOf(packageOf(type));
  }

  private static String packageOf(String type) {
    return type.substring(0, type.lastIndexOf('.'));
  }
}
