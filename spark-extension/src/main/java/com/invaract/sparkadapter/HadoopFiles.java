package com.invaract.sparkadapter;

import com.invaract.verification.ContractViolationException;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;

/**
 * File access at start-up. It keeps out of Hadoop's cache of file systems, where an entry made now
 * would lack the credentials that the job sets later.
 */
final class HadoopFiles {
  private final Configuration hadoop;

  HadoopFiles(SparkConf conf) {
    hadoop = SparkHadoopUtil.get().newConfiguration(conf);
  }

  /** Returns the folder against which Spark resolves a path that has no scheme. */
  String workingDirectory() {
    try (FileSystem files = FileSystem.newInstance(hadoop)) {
      return files.makeQualified(files.getWorkingDirectory()).toString();
    } catch (IOException e) {
      throw ContractViolationException.unverifiable(
          "The default file system cannot be opened (" + e.getClass().getName() + ")",
          "Correct fs.defaultFS. Invaract needs it to resolve the contract's paths.");
    }
  }

  /** Reads a file, or returns null for a folder. A local one, as {@code --files} leaves, wins. */
  byte[] read(String location, int limit) throws IOException {
    File local = new File(location);
    if (local.isFile()) {
      try (InputStream in = new FileInputStream(local)) {
        return in.readNBytes(limit);
      }
    }
    Path path = new Path(location);
    try (FileSystem files = FileSystem.newInstance(path.toUri(), hadoop)) {
      if (files.getFileStatus(path).isDirectory()) {
        return null;
      }
      try (InputStream in = files.open(path)) {
        return in.readNBytes(limit);
      }
    }
  }
}
