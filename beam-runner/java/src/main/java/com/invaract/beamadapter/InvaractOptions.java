package com.invaract.beamadapter;

import org.apache.beam.sdk.options.Description;
import org.apache.beam.sdk.options.PipelineOptions;

/**
 * Invaract's settings, as in {@code --invaractContract=orders.yaml}. Each is a text with no default
 * here, because the core validates them, and refuses one that it cannot honour on Beam.
 */
@Description("Checks a pipeline against a data contract before it runs.")
public interface InvaractOptions extends PipelineOptions {
  @Description("The contract: a path, or any URI that Beam's file systems open.")
  String getInvaractContract();

  void setInvaractContract(String value);

  @Description("The runner that runs a pipeline once it has passed. Default: DirectRunner.")
  String getInvaractDelegate();

  void setInvaractDelegate(String value);

  @Description("Check the pipeline and stop, without running it.")
  String getInvaractCheckOnly();

  void setInvaractCheckOnly(String value);

  @Description("Comma list of steps that only report, by name, with * as a wildcard.")
  String getInvaractTrustedSteps();

  void setInvaractTrustedSteps(String value);

  @Description("What a violation does. Default: enforce.")
  String getInvaractMode();

  void setInvaractMode(String value);

  @Description("Refuse a read that the contract does not name.")
  String getInvaractRejectUndeclaredInputs();

  void setInvaractRejectUndeclaredInputs(String value);

  @Description("Refuse a column that the contract does not name.")
  String getInvaractRejectUndeclaredFields();

  void setInvaractRejectUndeclaredFields(String value);

  @Description("For a write to a place that no contract names: refuse, warn or allow.")
  String getInvaractUndeclaredOutputs();

  void setInvaractUndeclaredOutputs(String value);

  @Description("Comma list of locations under which anything may be written.")
  String getInvaractScratch();

  void setInvaractScratch(String value);

  @Description("A properties file of id=location, for ref://id.")
  String getInvaractLocationMap();

  void setInvaractLocationMap(String value);

  @Description("Classes of IO that the platform vouches for.")
  String getInvaractAllowCommands();

  void setInvaractAllowCommands(String value);

  @Description("Block nothing, and draft a contract.")
  String getInvaractDryRun();

  void setInvaractDryRun(String value);

  @Description("Where a dry run writes its draft.")
  String getInvaractDraftPath();

  void setInvaractDraftPath(String value);

  @Description("Prove the contract's constraints from the plan.")
  String getInvaractStaticDataQuality();

  void setInvaractStaticDataQuality(String value);

  @Description("Check the contract's constraints on the rows.")
  String getInvaractRuntimeDataQuality();

  void setInvaractRuntimeDataQuality(String value);

  @Description("Fail a Spark job that never writes a declared output.")
  String getInvaractFailOnMissingOutput();

  void setInvaractFailOnMissingOutput(String value);

  @Description("A YAML file of violations that are excused until a date.")
  String getInvaractWaivers();

  void setInvaractWaivers(String value);

  @Description("A properties file that names the sinks for events.")
  String getInvaractNotifyConfig();

  void setInvaractNotifyConfig(String value);

  @Description("A folder for report.json and report.html.")
  String getInvaractReport();

  void setInvaractReport(String value);

  @Description("The job's id in events.")
  String getInvaractJobId();

  void setInvaractJobId(String value);

  @Description("The job's attributes in events, as k=v,k=v.")
  String getInvaractJobAttributes();

  void setInvaractJobAttributes(String value);

  @Description("Which of an ODCS contract's servers to use.")
  String getInvaractServer();

  void setInvaractServer(String value);
}
