package com.invaract.sparkadapter.compat;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.CommandTable;
import com.invaract.sparkadapter.testing.Engine;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.junit.jupiter.api.Test;

/** A frame that Spark has renamed would never match, and nothing else would say so. */
class StackFramesTest {
  private static final Path TABLE =
      Path.of(System.getProperty("repository"), "rust-core/spark/src/frames.rs");

  private final Set<String> found = new HashSet<>();

  @Test
  void everyFrameThatTheCoreNamesExists() throws IOException {
    List<String> frames =
        Pattern.compile("\"(.+?)\"")
            .matcher(Files.readString(TABLE))
            .results()
            .map(match -> match.group(1))
            .filter(StackFramesTest::appliesToThisSpark)
            .toList();
    Set<String> files =
        frames.stream()
            .map(frame -> frame.split("\\.", 2)[0] + ".class")
            .collect(Collectors.toSet());
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (Path.of(entry).getFileName().toString().matches("(spark|delta)-.*\\.jar")) {
        scan(entry, files);
      }
    }

    assertThat(frames).contains("DataFrameWriter.saveAsTable").isSubsetOf(found);
  }

  private static boolean appliesToThisSpark(String frame) {
    return switch (frame) {
      case "MergeIntoWriter.merge" -> Engine.since(4, 0);
      case "BatchTableWrite", "StreamingTableWrite" ->
          CommandTable.isOnClasspath("org.apache.spark.sql.pipelines.graph.DataflowGraph");
      case "WriteIntoDelta.removeFiles" ->
          CommandTable.isOnClasspath("org.apache.spark.sql.delta.DeltaLog");
      default -> true;
    };
  }

  private void scan(String jar, Set<String> files) throws IOException {
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String file = entry.getName().substring(entry.getName().lastIndexOf('/') + 1);
        if (files.contains(file)) {
          try (InputStream bytes = zip.getInputStream(entry)) {
            addFramesOf(file.replace(".class", ""), new ClassReader(bytes));
          }
        }
      }
    }
  }

  /** An abstract method is never on a stack. */
  private void addFramesOf(String simpleName, ClassReader type) {
    found.add(simpleName);
    type.accept(
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            if ((access & Opcodes.ACC_ABSTRACT) == 0) {
              found.add(simpleName + "." + name);
            }
            return null;
          }
        },
        ClassReader.SKIP_CODE);
  }
}
