package com.invaract.sparkadapter.holds;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.invaract.verification.bridge.JsonWriter;
import com.invaract.verification.bridge.Message;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.Trash;
import org.apache.spark.util.Utils;

/**
 * Where one hold keeps a folder {@code t}: in {@code _invaract_t/_<id>/t} beside it, with a record
 * by which a later run knows whose it is. Readers of the folder above skip both levels.
 */
final class HoldFolder {
  private static final String RECORD = "_hold.json";
  private static final String KEPT = "_kept";

  final Path path;
  private final Path original;
  private final Configuration hadoop;

  HoldFolder(Configuration hadoop, Path original, int levelsUp, String id) throws IOException {
    this.hadoop = hadoop;
    this.original = original;
    path = new Path(parentOfAll(original, levelsUp), "_" + id);
  }

  /** Returns the folder that has every hold of {@code original}. */
  static Path parentOfAll(Path original, int levelsUp) throws IOException {
    StringBuilder name = new StringBuilder();
    Path beside = original;
    for (int level = 0; level <= levelsUp; level++) {
      if (beside.isRoot()) {
        throw new IOException("the root has nothing beside it");
      }
      name.insert(0, "_" + beside.getName());
      beside = beside.getParent();
    }
    return new Path(beside, "_invaract" + name);
  }

  Path data() {
    return new Path(path, original.getName());
  }

  void create(boolean inPlace, List<HoldFolder> elsewhere) throws IOException {
    Map<String, Object> record = new HashMap<>();
    record.put("host", Utils.localHostName());
    record.put("pid", ProcessHandle.current().pid());
    record.put("started", startOf(ProcessHandle.current()));
    record.put("inPlace", inPlace);
    record.put(
        "elsewhere",
        elsewhere.stream().map(it -> it.original.toString()).collect(Collectors.toList()));
    try (OutputStream out = openRecord()) {
      out.write(new JsonWriter().value(record).toBytes());
    }
  }

  /** Without its native library, Hadoop starts a {@code chmod} for each local file and folder. */
  private OutputStream openRecord() throws IOException {
    if (!(files() instanceof LocalFileSystem)) {
      return files().create(new Path(path, RECORD), true);
    }
    return Files.newOutputStream(
        Files.createDirectories(((LocalFileSystem) files()).pathToFile(path).toPath())
            .resolve(RECORD));
  }

  void markKept() throws IOException {
    files().createNewFile(new Path(path, KEPT));
  }

  /** Returns what the core knows as a leftover. */
  Map<String, Object> describe(FileStatus status) throws IOException {
    Map<String, Object> found = new HashMap<>();
    found.put("id", path.getName().substring(1));
    Path kept = new Path(path, KEPT);
    found.put(
        "keptMs", files().exists(kept) ? files().getFileStatus(kept).getModificationTime() : null);
    Message record = record();
    found.put("sinceMs", record == null ? status.getModificationTime() : recordedMs());
    found.put("inPlace", record != null && record.flag("inPlace"));
    if (record != null && record.text("host").equals(Utils.localHostName())) {
      found.put(
          "driverRuns",
          ProcessHandle.of(record.number("pid"))
              .filter(it -> it.isAlive() && startOf(it).equals(record.text("started")))
              .isPresent());
    }
    return found;
  }

  /** Returns the folders of partitions that the same hold keeps in other places. */
  List<String> externalPartitions() throws IOException {
    Message record = record();
    return record == null ? List.of() : record.texts("elsewhere");
  }

  /** The record goes last, so that a run that is cut short leaves one. */
  void delete(boolean trash) throws IOException {
    FileSystem files = files();
    if (files.exists(data()) && !(trash && Trash.moveToAppropriateTrash(files, data(), hadoop))) {
      files.delete(data(), true);
    }
    if (!files.delete(path, true) && files.exists(path)) {
      throw new IOException("the file system would not delete a folder");
    }
    Path parent = path.getParent();
    if (files.exists(parent) && !files.listStatusIterator(parent).hasNext()) {
      files.delete(parent, false);
    }
  }

  boolean hasNewerFilesIn(Path folder) throws IOException {
    long recordedMs = recordedMs();
    return filesIn(folder).stream().anyMatch(it -> it.getModificationTime() > recordedMs);
  }

  /** What another writer has put there since the removal is not the dropped table's. */
  void deleteOlderFilesIn(Path folder) throws IOException {
    FileSystem files = folder.getFileSystem(hadoop);
    long recordedMs = recordedMs();
    List<FileStatus> all = filesIn(folder);
    if (all.stream().allMatch(it -> it.getModificationTime() <= recordedMs)) {
      files.delete(folder, true);
      return;
    }
    for (FileStatus file : all) {
      if (file.getModificationTime() <= recordedMs) {
        files.delete(file.getPath(), false);
      }
    }
  }

  private List<FileStatus> filesIn(Path folder) throws IOException {
    List<FileStatus> all = new ArrayList<>();
    try {
      for (FileStatus entry : folder.getFileSystem(hadoop).listStatus(folder)) {
        all.addAll(entry.isFile() ? List.of(entry) : filesIn(entry.getPath()));
      }
    } catch (FileNotFoundException e) {
      return List.of();
    }
    return all;
  }

  /** By the file system's clock, which its files' times are by too. */
  private long recordedMs() throws IOException {
    return files().getFileStatus(new Path(path, RECORD)).getModificationTime();
  }

  /** Returns null if the driver died before it had written one. */
  private Message record() throws IOException {
    try (InputStream in = files().open(new Path(path, RECORD))) {
      String text = new String(in.readAllBytes(), UTF_8);
      return text.endsWith("}") ? Message.parse(text) : null;
    } catch (FileNotFoundException e) {
      return null;
    }
  }

  /** A process id alone may have been given out again. */
  private static String startOf(ProcessHandle process) {
    return process.info().startInstant().map(Instant::toString).orElse("");
  }

  private FileSystem files() throws IOException {
    return path.getFileSystem(hadoop);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof HoldFolder && path.equals(((HoldFolder) other).path);
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }
}
