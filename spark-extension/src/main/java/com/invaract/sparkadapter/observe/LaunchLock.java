package com.invaract.sparkadapter.observe;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Paths;

/**
 * Has the {@code invaract} command that started a job wait for this JVM. The JVM of a Python job
 * ends after the job does, and only then publishes its last events and its report.
 */
final class LaunchLock {
  /** It stays open, as the lock is to last until the process ends. */
  private static FileChannel file;

  private LaunchLock() {}

  static synchronized void take() throws IOException {
    String path = System.getenv("INVARACT_LAUNCH_LOCK");
    if (path != null && file == null) {
      file = FileChannel.open(Paths.get(path));
      file.lock(0, Long.MAX_VALUE, true);
    }
  }
}
