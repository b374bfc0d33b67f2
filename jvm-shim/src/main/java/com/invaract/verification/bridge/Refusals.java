package com.invaract.verification.bridge;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.VerificationResult;
import java.util.List;
import java.util.Map;

/** Has the core word the refusal for a problem that only a shim can see. */
public final class Refusals {
  private Refusals() {}

  /** Returns the refusal for something that keeps the core from checking a job. */
  public static ContractViolationException unverifiable(String problem, String fix) {
    return of(List.of(Map.of("unverifiable", Map.of("problem", problem, "fix", fix))));
  }

  /** Returns the refusal for a fault in Invaract itself. */
  public static ContractViolationException fault(String problem) {
    return of(List.of(Map.of("fault", problem)));
  }

  /** Returns the refusal for these problems, each as the core's {@code Problem} has it. */
  public static ContractViolationException of(List<Map<String, ?>> problems) {
    try {
      byte[] request = new JsonWriter().value(Map.of("refusal", problems)).toBytes();
      Message answer = new Message(JsonReader.read(NativeCore.call(request)));
      return answer.has("refuse")
          ? answer.object("refuse").toException()
          : NativeCore.cannotLoad("it gives no answer (" + answer.text("error") + ")");
    } catch (ContractViolationException notLoaded) {
      return notLoaded;
    }
  }

  /** The one refusal that the core cannot word. */
  static ContractViolationException cannotLoad(String cause, String fix) {
    String type = "UNVERIFIABLE_WRITE";
    String problem = "Invaract's native library cannot be loaded: " + cause;
    Map<String, String> violation = Map.of("type", type, "message", problem, "remediation", fix);
    return new ContractViolationException(
        "Contract violation: Invaract cannot verify this job's writes (1 violation)\n"
            + ("[" + type + "] " + problem + "\n    fix: " + fix),
        new VerificationResult(Map.of("violations", List.of(violation), "unchecked", List.of())));
  }
}
