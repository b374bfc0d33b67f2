package com.invaract.sparkadapter;

import com.invaract.sparkadapter.attach.SparkGate;

/** Makes the public classes for a gate that a test has opened on a core of its own. */
public final class EntryPoints {
  private EntryPoints() {}

  public static ContractEnforcementRule ruleOf(SparkGate gate) {
    return new ContractEnforcementRule(gate);
  }
}
