package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.CommandTable;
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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A new Spark, Delta or Iceberg brings new commands, and someone has to decide about each. */
@Tag("every-spark")
class CommandSurveyTest {
  private static final String COMMAND = "org/apache/spark/sql/catalyst/plans/logical/Command";

  /** Read from the class files, since loading every class is slow and needs optional libraries. */
  private final Map<String, List<String>> supertypes = new HashMap<>();

  private final List<String> concrete = new ArrayList<>();

  @Test
  void everyCommandOnTheClasspathIsClassified() throws IOException {
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      String name = Path.of(entry).getFileName().toString();
      if (name.matches("(spark|delta|iceberg)-.*(?<!-tests)\\.jar")) {
        scan(entry);
      }
    }
    List<String> commands =
        concrete.stream().filter(this::isCommand).map(name -> name.replace('/', '.')).toList();

    assertThat(commands).hasSizeGreaterThan(140);
    assertThat(commands.stream().filter(name -> !CommandTable.TREATMENTS.containsKey(name)))
        .as("commands missing from rust-core/spark/src/commands")
        .isEmpty();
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

  private boolean isCommand(String name) {
    return COMMAND.equals(name)
        || supertypes.getOrDefault(name, List.of()).stream().anyMatch(this::isCommand);
  }
}
