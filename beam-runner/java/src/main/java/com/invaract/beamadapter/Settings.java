package com.invaract.beamadapter;

import com.invaract.beamadapter.guard.Members;
import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Mode;
import com.invaract.verification.bridge.Pinned;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The gate's settings among a job's options. */
final class Settings {
  private static final String GETTER = "getInvaract";
  private static final Set<String> OFF = Set.of("false", "off", "no", "0");

  private Settings() {}

  /** Returns those that are set, each under its name without the prefix. */
  static Map<String, String> of(InvaractOptions options) {
    Map<String, String> settings = new HashMap<>();
    for (Method method : InvaractOptions.class.getDeclaredMethods()) {
      Object value =
          method.getName().startsWith(GETTER) ? Members.call(options, method.getName()) : null;
      if (value != null) {
        String name = method.getName().substring(GETTER.length());
        settings.put(Character.toLowerCase(name.charAt(0)) + name.substring(1), (String) value);
      }
    }
    return settings;
  }

  /** Returns the mode that is in force, which a pinned file may set. */
  static Mode modeOf(Map<String, String> settings) {
    return Mode.of(Pinned.over(Core.bundled(), "beamJava", settings));
  }

  /** Gives {@code options} each setting of {@code more} that it lacks. */
  static void fill(InvaractOptions options, InvaractOptions more) {
    Map<String, String> lacking = of(more);
    lacking.keySet().removeAll(of(options).keySet());
    lacking.forEach(
        (name, value) ->
            Members.call(
                options,
                "setInvaract" + Character.toUpperCase(name.charAt(0)) + name.substring(1),
                value));
  }

  /** Reads a switch before the core has. A value that is neither is on, for the core to refuse. */
  static boolean isOn(String value) {
    return value != null && !OFF.contains(value.trim().toLowerCase(Locale.ROOT));
  }
}
