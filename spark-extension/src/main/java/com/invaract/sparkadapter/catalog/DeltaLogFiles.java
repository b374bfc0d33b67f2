package com.invaract.sparkadapter.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** The commits of a Delta table, read as files. Delta's own API can start a Spark job. */
public final class DeltaLogFiles {
  public final Path folder;
  private final FileSystem files;

  public DeltaLogFiles(Configuration hadoop, Path table) throws IOException {
    folder = new Path(table, "_delta_log");
    files = folder.getFileSystem(hadoop);
  }

  public boolean exists() throws IOException {
    return files.exists(folder);
  }

  private boolean has(String name) throws IOException {
    return files.exists(new Path(folder, name));
  }

  public Path commit(long version) {
    return new Path(folder, String.format(Locale.ROOT, "%020d.json", version));
  }

  /** Returns the first version after this one that has no commit. */
  public long nextAfter(long version) throws IOException {
    long next = version + 1;
    while (files.exists(commit(next))) {
      next++;
    }
    return next;
  }

  /** A log whose early commits are gone is taken to have some. */
  public boolean hasAddsAfter(long version) throws IOException {
    long next = nextAfter(version);
    for (long later = version + 1; later < next; later++) {
      if (!actions(later, later + 1, "add").isEmpty()) {
        return true;
      }
    }
    return version < 0 && next == 0 && has("_last_checkpoint");
  }

  /** Returns the JSON of each action of one kind, in the versions from one to before another. */
  public List<String> actions(long from, long until, String kind) throws IOException {
    List<String> actions = new ArrayList<>();
    for (long version = from; version < until; version++) {
      try (BufferedReader lines =
          new BufferedReader(new InputStreamReader(files.open(commit(version)), UTF_8))) {
        actions.addAll(
            lines
                .lines()
                .filter(it -> it.startsWith("{\"" + kind + '"'))
                .collect(Collectors.toList()));
      }
    }
    return actions;
  }
}
