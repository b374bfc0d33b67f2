package com.invaract.verification.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.invaract.verification.ContractViolationException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The file of settings that override a job's own. The core applies it to the gate by itself. */
public final class Pinned {
  private static final String VARIABLE = "INVARACT_PINNED_CONF";
  private static final int MOST_BYTES_WITHOUT_CORE = 1 << 20;

  private static final Pattern MODE_LINE =
      Pattern.compile("(?m)^\\uFEFF?[ \\t]*spark\\.invaract\\.(mode|dryRun)[ \\t=:]+(\\w+)");

  private Pinned() {}

  /** Whether this process has one, which is enough to ask for the gate. */
  public static boolean isSet() {
    return !System.getenv().getOrDefault(VARIABLE, "").isBlank();
  }

  /** Returns the settings that are in force, for what a shim reads of them itself. */
  public static Map<String, String> over(Core core, String engine, Map<String, String> given) {
    if (!isSet()) {
      return given;
    }
    try {
      Opening local = new Opening(core, engine, given, Pinned::read);
      return local.askOfLocalFiles("pin").object("pin").textsByName("settings");
    } catch (ContractViolationException noCore) {
      return withoutCore(given);
    }
  }

  /** Only a file that says so lets the job go on. */
  private static Map<String, String> withoutCore(Map<String, String> given) {
    Map<String, String> settings = new HashMap<>(given);
    settings.keySet().removeIf(key -> key.equals("mode") || key.equals("dryRun"));
    try {
      byte[] bytes = read(System.getenv(VARIABLE).strip(), MOST_BYTES_WITHOUT_CORE);
      for (Matcher line = MODE_LINE.matcher(new String(bytes, UTF_8)); line.find(); ) {
        settings.put(line.group(1), line.group(2));
      }
    } catch (IOException unreadable) {
      // It then enforces.
    }
    return settings;
  }

  private static byte[] read(String path, int limit) throws IOException {
    try (InputStream in = new FileInputStream(path)) {
      return in.readNBytes(limit);
    }
  }
}
