package com.invaract.verification.bridge;

import com.invaract.verification.ContractViolationException;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * What a fault may do to a job. A shim reads this itself, as it has to hold when the core cannot be
 * loaded. A value that it does not know enforces, and the core then names the mistake.
 */
public enum Mode {
  ENFORCE,
  /** Also that of a dry run. */
  WARN,
  OFF;

  private static final Set<String> ON = Set.of("true", "on", "yes", "1");

  /** Takes each setting under its name without the engine's prefix. */
  public static Mode of(Map<String, String> settings) {
    String mode = folded(settings.get("mode"));
    if (mode.equals("off")) {
      return OFF;
    }
    return mode.equals("warn") || ON.contains(folded(settings.get("dryRun"))) ? WARN : ENFORCE;
  }

  /** Returns what to log of a fault that does not stop the job, as the gate only warns. */
  public static String warnMessage(Throwable fault) {
    return "Invaract lets the job go on unchecked, as it only warns. "
        + (fault instanceof ContractViolationException
            ? fault.getMessage()
            : Failures.placeOf(fault));
  }

  private static String folded(String value) {
    return value == null ? "" : value.strip().toLowerCase(Locale.ROOT);
  }
}
