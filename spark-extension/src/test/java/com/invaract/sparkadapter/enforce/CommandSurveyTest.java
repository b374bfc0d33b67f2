package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.CommandTable;
import com.invaract.sparkadapter.testing.Job;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.xbean.asm9.ClassReader;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** A new Spark, Delta or Iceberg brings new commands, and someone has to decide about each. */
@Tag("every-spark")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CommandSurveyTest {
  private static final String COMMAND = "org/apache/spark/sql/catalyst/plans/logical/Command";
  private static final String PLAN = "org/apache/spark/sql/catalyst/plans/logical/LogicalPlan";

  /** Read from the class files, since loading every class is slow and needs optional libraries. */
  private final Map<String, List<String>> supertypes = new HashMap<>();

  private final List<String> concrete = new ArrayList<>();

  @BeforeAll
  void scanClassPath() throws IOException {
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      String name = Path.of(entry).getFileName().toString();
      if (name.matches("(spark|delta|iceberg)-.*(?<!-tests)\\.jar")) {
        scan(entry);
      }
    }
  }

  @Test
  void everyCommandOnTheClasspathIsClassified() {
    List<String> commands = subclassesOf(COMMAND);

    assertThat(commands).hasSizeGreaterThan(140);
    assertThat(commands.stream().filter(name -> !CommandTable.TREATMENTS.containsKey(name)))
        .as("commands missing from rust-core/spark/src/commands")
        .isEmpty();
  }

  @Test
  void noOtherPlanIsTakenForAnUnknownWrite() throws ClassNotFoundException {
    WritingRoots roots =
        new WritingRoots(
            new Job().under("outputs: [{name: out, location: out}]").gate.enforcer.spec);
    List<String> writing = new ArrayList<>();
    for (String name : subclassesOf(PLAN)) {
      if (!CommandTable.TREATMENTS.containsKey(name)
          && roots.get(Class.forName(name, false, getClass().getClassLoader()))) {
        writing.add(name);
      }
    }

    assertThat(subclassesOf(PLAN)).hasSizeGreaterThan(subclassesOf(COMMAND).size() + 100);
    assertThat(writing).isEmpty();
  }

  private List<String> subclassesOf(String type) {
    return concrete.stream()
        .filter(name -> isA(name, type))
        .map(name -> name.replace('/', '.'))
        .toList();
  }

  private void scan(String jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String name = entry.getName();
        if (name.endsWith(".class") && !name.contains("/shaded/") && !name.startsWith("META-INF")) {
          try (InputStream bytes = zip.getInputStream(entry)) {
            add(new ClassReader(bytes));
          }
        }
      }
    }
  }

  private void add(ClassReader type) {
    List<String> above = new ArrayList<>(List.of(type.getInterfaces()));
    above.add(type.getSuperName());
    supertypes.put(type.getClassName(), above);
    if (!Modifier.isAbstract(type.getAccess())) {
      concrete.add(type.getClassName());
    }
  }

  private boolean isA(String name, String type) {
    return type.equals(name)
        || supertypes.getOrDefault(name, List.of()).stream().anyMatch(it -> isA(it, type));
  }
}
