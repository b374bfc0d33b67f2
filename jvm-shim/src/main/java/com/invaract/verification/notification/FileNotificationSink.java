package com.invaract.verification.notification;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Appends each event as a line of JSON to the local file {@code path}. */
public final class FileNotificationSink implements NotificationSink {
  private File file;

  public FileNotificationSink() {}

  FileNotificationSink(String path) {
    file = new File(path).getAbsoluteFile();
  }

  @Override
  public void configure(Map<String, String> properties) {
    String path = Routes.describe(this, properties).objects("routes").get(0).text("path");
    file = new File(path).getAbsoluteFile();
  }

  /**
   * A line is one write in append mode, so lines of several processes do not mix. The file is
   * opened each time, so it can be rotated.
   */
  @Override
  public void publish(NotificationEvent event) throws IOException {
    file.getParentFile().mkdirs();
    try (OutputStream out = new FileOutputStream(file, true)) {
      out.write((event.toJson() + "\n").getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new Undelivered(e.getMessage());
    }
  }
}
