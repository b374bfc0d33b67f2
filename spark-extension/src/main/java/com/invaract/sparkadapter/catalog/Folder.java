package com.invaract.sparkadapter.catalog;

import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** A folder on any file system that a session can reach. */
public final class Folder {
  private final Path path;
  private final Configuration hadoop;

  public Folder(SparkSession session, String path) {
    this.path = new Path(path);
    hadoop = session.sessionState().newHadoopConf();
  }

  public boolean exists() throws IOException {
    return fileSystem().exists(path);
  }

  /** A folder that does not exist is empty. */
  public boolean isEmpty() throws IOException {
    try {
      return !fileSystem().listStatusIterator(path).hasNext();
    } catch (FileNotFoundException e) {
      return true;
    }
  }

  public void deleteIfEmpty() throws IOException {
    if (isEmpty()) {
      fileSystem().delete(path, false);
    }
  }

  public void deleteRecursively() throws IOException {
    fileSystem().delete(path, true);
  }

  private FileSystem fileSystem() throws IOException {
    return path.getFileSystem(hadoop);
  }
}
