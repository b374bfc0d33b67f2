package com.invaract.verification;

import java.util.List;

/** Stops a job whose write breaks its contract or cannot be verified. */
public class ContractViolationException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final VerificationResult result;

  public ContractViolationException(String message, VerificationResult result) {
    super(message);
    this.result = result;
  }

  public VerificationResult getResult() {
    return result;
  }

  public List<Violation> getViolations() {
    return result.getViolations();
  }
}
