package com.invaract.sparkadapter.rows;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Refusals;

/** Turns a fault in building the checks of rows into a refusal, so that no row goes unchecked. */
final class InjectionFaults {
  @FunctionalInterface
  interface Attempt<T> {
    T run() throws ReflectiveOperationException;
  }

  private InjectionFaults() {}

  static <T> T orRefuse(Attempt<T> attempt) {
    try {
      return attempt.run();
    } catch (ContractViolationException e) {
      throw e;
    } catch (Exception | LinkageError e) {
      throw cannotInject(Failures.placeOf(e));
    }
  }

  static ContractViolationException cannotInject(String cause) {
    return Refusals.unverifiable(
        "The checks of this write's rows could not be added to its plan: " + cause,
        "Report this, with Spark's version, the session's extensions and the statement.");
  }
}
