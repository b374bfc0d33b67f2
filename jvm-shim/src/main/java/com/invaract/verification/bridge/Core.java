package com.invaract.verification.bridge;

import com.invaract.verification.ContractViolationException;

/** The way into the Rust core: JSON in, JSON out. */
@FunctionalInterface
public interface Core {
  /** Returns the core in the bundled library, which is loaded by the first call. */
  static Core bundled() {
    return request -> NativeCore.call(request);
  }

  byte[] dispatch(byte[] request);

  /** Returns the answer to {@code request}. A fault in the core is a refusal. */
  default Message call(JsonWriter request) {
    Message answer = new Message(JsonReader.read(dispatch(request.toBytes())));
    if (answer.has("error")) {
      throw ContractViolationException.unverifiable(
          "Invaract's core failed: " + answer.text("error"),
          "This is a fault in Invaract. Report it, with the engine's version and the statement.");
    }
    return answer;
  }
}
