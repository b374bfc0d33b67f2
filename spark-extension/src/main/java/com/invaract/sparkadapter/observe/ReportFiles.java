package com.invaract.sparkadapter.observe;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.verification.notification.Publisher;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * Replaces a file whole, through Hadoop's file systems. It keeps out of Hadoop's cache of them,
 * whose entries a job may close, and leaves no checksum file.
 */
public final class ReportFiles implements Publisher.AtomicFiles {
  /** The context's own, with any credentials that the job sets later. */
  private volatile Configuration hadoop;

  public void use(Configuration hadoop) {
    this.hadoop = hadoop;
  }

  @Override
  public void write(String location, byte[] bytes) throws IOException {
    Path given = new Path(location);
    try (FileSystem opened = FileSystem.newInstance(given.toUri(), hadoop)) {
      FileSystem files =
          opened instanceof ChecksumFileSystem
              ? ((ChecksumFileSystem) opened).getRawFileSystem()
              : opened;
      Path file = files.makeQualified(given);
      Path draft = new Path(file.getParent(), "." + file.getName() + "." + UUID.randomUUID());
      if (files instanceof RawLocalFileSystem) {
        RawLocalFileSystem local = (RawLocalFileSystem) files;
        replace(local.pathToFile(file).toPath(), local.pathToFile(draft).toPath(), bytes);
      } else {
        replace(files, file, draft, bytes);
      }
    }
  }

  /** Hadoop's own local writes start a {@code chmod} process for each file. */
  private static void replace(java.nio.file.Path file, java.nio.file.Path draft, byte[] bytes)
      throws IOException {
    if (!Files.isDirectory(file.getParent())) {
      Files.createDirectories(file.getParent());
    }
    try {
      Files.move(Files.write(draft, bytes), file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static void replace(FileSystem files, Path file, Path draft, byte[] bytes)
      throws IOException {
    boolean renamed = false;
    try {
      try (OutputStream out = files.create(draft)) {
        out.write(bytes);
      }
      // The public rename does not overwrite. This one is atomic on HDFS, and elsewhere deletes
      // first.
      Method rename =
          FileSystem.class.getDeclaredMethod(
              "rename", Path.class, Path.class, Options.Rename[].class);
      rename.setAccessible(true);
      rename.invoke(files, draft, file, new Options.Rename[] {Options.Rename.OVERWRITE});
      renamed = true;
    } catch (ReflectiveOperationException e) {
      throw new IOException(Reflect.cause(e));
    } finally {
      if (!renamed) {
        files.delete(draft, false);
      }
    }
  }
}
