package com.invaract.verification.bridge;

import com.invaract.verification.ContractViolationException;
import java.io.IOException;
import java.util.Map;

/** The core's library, loaded once for each class loader. */
final class NativeCore {
  private static final long PROTOCOL = 4;

  /** Why the library cannot be used, or null. */
  private static final String FAILURE = load();

  private NativeCore() {}

  static byte[] call(byte[] request) {
    if (FAILURE != null) {
      throw cannotLoad(FAILURE);
    }
    return dispatch(request);
  }

  static ContractViolationException cannotLoad(String cause) {
    return Refusals.cannotLoad(
        cause,
        "A release runs on Linux with glibc 2.17 or later and on macOS 11 or later, on x86_64 and"
            + " aarch64. Use its jar or one built for this platform, or set "
            + NativeLoader.PATH_VARIABLE
            + " (or -D"
            + NativeLoader.PATH_PROPERTY
            + ") to a libinvaract of the same version as the jar.");
  }

  private static String load() {
    try {
      NativeLoader.load();
      byte[] hello = new JsonWriter().value(Map.of("hello", Map.of())).toBytes();
      Message core = new Message(JsonReader.read(dispatch(hello))).object("hello");
      String found = describe(core.text("version"), core.number("protocol"));
      String needed = describe(NativeLoader.version(), PROTOCOL);
      return found.equals(needed) ? null : "it is " + found + ", and the jar needs " + needed;
    } catch (IOException e) {
      return e.getMessage();
    } catch (RuntimeException | LinkageError e) {
      return "it does not answer as Invaract's core does (" + e + ")";
    }
  }

  private static String describe(String version, long protocol) {
    return "version " + version + " (protocol " + protocol + ")";
  }

  private static native byte[] dispatch(byte[] request);
}
