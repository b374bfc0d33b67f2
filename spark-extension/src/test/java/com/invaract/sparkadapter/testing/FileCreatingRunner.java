package com.invaract.sparkadapter.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.connector.ExternalCommandRunner;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Takes a command as the name of a file to create. */
public final class FileCreatingRunner implements ExternalCommandRunner {
  @Override
  public String[] executeCommand(String command, CaseInsensitiveStringMap options) {
    try {
      return new String[] {Files.createFile(Path.of(command)).toString()};
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
