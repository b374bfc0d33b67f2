package com.invaract.sparkadapter.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The report's files are replaced whole, and nothing is left beside them. */
class ReportFilesTest {
  /** The local disk, as a file system that is known by Hadoop's interface alone. */
  public static final class Remote extends FilterFileSystem {
    public Remote() {
      super(
          new RawLocalFileSystem() {
            @Override
            public URI getUri() {
              return URI.create("remote:///");
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "file://", "remote://"})
  void onAnyFileSystem(String scheme, @TempDir Path root) throws IOException {
    Configuration hadoop = new Configuration();
    hadoop.set("fs.remote.impl", Remote.class.getName());
    ReportFiles files = new ReportFiles();
    files.use(hadoop);
    Path folder = root.resolve("a run/report");

    files.write(scheme + folder + "/report.json", "the first".getBytes(UTF_8));
    files.write(scheme + folder + "/report.json", "second".getBytes(UTF_8));
    Files.createDirectories(folder.resolve("taken/child"));
    assertThatThrownBy(() -> files.write(scheme + folder + "/taken", new byte[1]))
        .isInstanceOf(IOException.class);

    assertThat(folder.resolve("report.json")).hasContent("second");
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("report.json", "taken");
  }
}
