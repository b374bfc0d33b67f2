// `make generate` writes this file from settings/table.rs.
package com.invaract.beamadapter;

import org.apache.beam.sdk.options.Description;
import org.apache.beam.sdk.options.PipelineOptions;

/**
 * Invaract's settings, as in {@code --invaractContract=orders.yaml}. Each is a text with no default
 * here, because the core validates them, and refuses one that it cannot honour on Beam.
 */
@Description("Checks a pipeline against a data contract before it runs.")
public interface InvaractOptions extends PipelineOptions {
  @Description("The contract's file, or a folder of contracts. Only a dry run needs none.")
  String getInvaractContract();

  void setInvaractContract(String value);

  @Description("Whether a violation stops the job: enforce, warn or off.")
  String getInvaractMode();

  void setInvaractMode(String value);

  @Description("Stop nothing, and draft a contract from what the job does.")
  String getInvaractDryRun();

  void setInvaractDryRun(String value);

  @Description("The file to which a dry run writes its draft.")
  String getInvaractDraftPath();

  void setInvaractDraftPath(String value);

  @Description("A YAML file of violations that are excused until a date.")
  String getInvaractWaivers();

  void setInvaractWaivers(String value);

  @Description("A YAML file of policies that every contract has to keep.")
  String getInvaractOrgPolicy();

  void setInvaractOrgPolicy(String value);

  @Description("Comma list of further policy files, which only add.")
  String getInvaractOrgPolicyOverlays();

  void setInvaractOrgPolicyOverlays(String value);

  @Description("Prove the contract's constraints from the plan.")
  String getInvaractStaticDataQuality();

  void setInvaractStaticDataQuality(String value);

  @Description("Check on the rows what the plan does not prove.")
  String getInvaractRuntimeDataQuality();

  void setInvaractRuntimeDataQuality(String value);

  @Description("Refuse a write that reads something which the contract does not name.")
  String getInvaractRejectUndeclaredInputs();

  void setInvaractRejectUndeclaredInputs(String value);

  @Description("Refuse columns that a dataset's schema does not name.")
  String getInvaractRejectUndeclaredFields();

  void setInvaractRejectUndeclaredFields(String value);

  @Description("Refuse a write that takes values from an input of the type CONTROL.")
  String getInvaractRoleConsistency();

  void setInvaractRoleConsistency(String value);

  @Description("Comma list of locations under which anything may be written or dropped.")
  String getInvaractScratch();

  void setInvaractScratch(String value);

  @Description("Whether to refuse, warn of or allow a write that the contract does not name.")
  String getInvaractUndeclaredOutputs();

  void setInvaractUndeclaredOutputs(String value);

  @Description("Comma list of commands, procedures and IO classes that may run unverified.")
  String getInvaractAllowCommands();

  void setInvaractAllowCommands(String value);

  @Description("Which of an ODCS contract's servers to use.")
  String getInvaractServer();

  void setInvaractServer(String value);

  @Description("A properties file of id=location, which resolves ref://id in a contract.")
  String getInvaractLocationMap();

  void setInvaractLocationMap(String value);

  @Description("A service that resolves each ref://id that locationMap does not.")
  String getInvaractLocationUrl();

  void setInvaractLocationUrl(String value);

  @Description("The environment variable that holds a bearer token for locationUrl.")
  String getInvaractLocationTokenEnv();

  void setInvaractLocationTokenEnv(String value);

  @Description("The registry's URI or HTTP(S) URL, for contract=registry://id@version.")
  String getInvaractRegistryUrl();

  void setInvaractRegistryUrl(String value);

  @Description("The environment variable that holds a bearer token for registryUrl.")
  String getInvaractRegistryTokenEnv();

  void setInvaractRegistryTokenEnv(String value);

  @Description("The folder for last good copies from registryUrl and locationUrl.")
  String getInvaractRegistryCache();

  void setInvaractRegistryCache(String value);

  @Description("How long a file system, a catalog or a database has to answer the gate.")
  String getInvaractReadTimeoutSeconds();

  void setInvaractReadTimeoutSeconds(String value);

  @Description("How often a Spark application looks for edits of its contracts and waivers.")
  String getInvaractReloadSeconds();

  void setInvaractReloadSeconds(String value);

  @Description("A properties file that names the sinks for the job's events.")
  String getInvaractNotifyConfig();

  void setInvaractNotifyConfig(String value);

  @Description("A folder for report.json and report.html.")
  String getInvaractReport();

  void setInvaractReport(String value);

  @Description("An id for the job, which is copied into each event and the report.")
  String getInvaractJobId();

  void setInvaractJobId(String value);

  @Description("Pairs such as team=sales,tier=1, which are copied into each event and the report.")
  String getInvaractJobAttributes();

  void setInvaractJobAttributes(String value);

  @Description("Fail a Spark job that never writes a declared output.")
  String getInvaractFailOnMissingOutput();

  void setInvaractFailOnMissingOutput(String value);

  @Description("The runner that runs a pipeline once it has passed. Default: DirectRunner.")
  String getInvaractDelegate();

  void setInvaractDelegate(String value);

  @Description("Check the pipeline and stop, without running it.")
  String getInvaractCheckOnly();

  void setInvaractCheckOnly(String value);

  @Description("Comma list of the names of steps that write nothing.")
  String getInvaractTrustedSteps();

  void setInvaractTrustedSteps(String value);
}
