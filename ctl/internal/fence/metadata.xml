<?xml version="1.0" ?>
<resource-agent name="fence_ibcm" shortdesc="Fence agent for RDMA targets that run ibcm">
<longdesc>fence_ibcm cuts a node off from RDMA storage targets, by banning it on each of them. It succeeds only if the node can move no more data to or from any of them. The node keeps running. Each node registers its own addresses with the targets when it is unfenced.</longdesc>
<vendor-url></vendor-url>
<parameters>
	<parameter name="action" unique="0" required="1">
		<getopt mixed="-o, --action=[action]"/>
		<content type="string" default="off"/>
		<shortdesc lang="en">Fencing action</shortdesc>
	</parameter>
	<parameter name="plug" unique="0" required="1" obsoletes="port">
		<getopt mixed="-n, --plug=[id]"/>
		<content type="string"/>
		<shortdesc lang="en">The node's name; or its RDMA addresses and port GUIDs, with commas between them</shortdesc>
	</parameter>
	<parameter name="port" unique="0" required="0" deprecated="1">
		<getopt mixed="--port=[id]"/>
		<content type="string"/>
		<shortdesc lang="en">Another name for plug</shortdesc>
	</parameter>
	<parameter name="nodename" unique="0" required="0">
		<getopt mixed="--nodename=[name]"/>
		<content type="string"/>
		<shortdesc lang="en">The node's name in the cluster. Pacemaker sets this.</shortdesc>
	</parameter>
	<parameter name="targets" unique="0" required="1">
		<getopt mixed="--targets=[list]"/>
		<content type="string"/>
		<shortdesc lang="en">The targets, with commas between them: each is an ssh destination, or "local" for this host</shortdesc>
	</parameter>
	<parameter name="identity_file" unique="0" required="0">
		<getopt mixed="-k, --identity-file=[filename]"/>
		<content type="string"/>
		<shortdesc lang="en">The key for ssh</shortdesc>
	</parameter>
	<parameter name="use_sudo" unique="0" required="0">
		<getopt mixed="--use-sudo"/>
		<content type="boolean"/>
		<shortdesc lang="en">Run ibcmctl through sudo on the targets that ssh leads to</shortdesc>
	</parameter>
	<parameter name="delay" unique="0" required="0">
		<getopt mixed="--delay=[seconds]"/>
		<content type="second" default="0"/>
		<shortdesc lang="en">Wait for so long before off</shortdesc>
	</parameter>
	<parameter name="power_wait" unique="0" required="0">
		<getopt mixed="--power-wait=[seconds]"/>
		<content type="second" default="0"/>
		<shortdesc lang="en">Wait for so long after off or on</shortdesc>
	</parameter>
	<parameter name="power_timeout" unique="0" required="0">
		<getopt mixed="--power-timeout=[seconds]"/>
		<content type="second" default="0"/>
		<shortdesc lang="en">Give up on a target after so long; with 0, never</shortdesc>
	</parameter>
	<parameter name="login_timeout" unique="0" required="0">
		<getopt mixed="--login-timeout=[seconds]"/>
		<content type="second" default="10"/>
		<shortdesc lang="en">Give up on connecting to a target after so long</shortdesc>
	</parameter>
	<parameter name="disable_timeout" unique="0" required="0">
		<getopt mixed="--disable-timeout=[true/false]"/>
		<content type="string"/>
		<shortdesc lang="en">Ignore power_timeout</shortdesc>
	</parameter>
	<parameter name="retry_on" unique="0" required="0">
		<getopt mixed="--retry-on=[attempts]"/>
		<content type="integer" default="1"/>
		<shortdesc lang="en">Try on so many times</shortdesc>
	</parameter>
	<parameter name="plug_separator" unique="0" required="0">
		<getopt mixed="--plug-separator=[char]"/>
		<content type="string" default=","/>
		<shortdesc lang="en">Stands between the addresses in plug</shortdesc>
	</parameter>
	<parameter name="verbose" unique="0" required="0">
		<getopt mixed="-v, --verbose"/>
		<content type="boolean"/>
		<shortdesc lang="en">Print each command that is run</shortdesc>
	</parameter>
	<parameter name="verbose_level" unique="0" required="0">
		<getopt mixed="--verbose-level=[level]"/>
		<content type="integer" default="0"/>
		<shortdesc lang="en">Above 0, the same as verbose</shortdesc>
	</parameter>
	<parameter name="quiet" unique="0" required="0">
		<getopt mixed="-q, --quiet"/>
		<content type="boolean"/>
		<shortdesc lang="en">Print no warnings</shortdesc>
	</parameter>
	<parameter name="debug_file" unique="0" required="0">
		<getopt mixed="-D, --debug-file=[filename]"/>
		<content type="string"/>
		<shortdesc lang="en">Append all messages to this file too</shortdesc>
	</parameter>
	<parameter name="shell_timeout" unique="0" required="0">
		<getopt mixed="--shell-timeout=[seconds]"/>
		<content type="second"/>
		<shortdesc lang="en">Has no effect, since the agent waits for no prompt</shortdesc>
	</parameter>
	<parameter name="stonith_status_sleep" unique="0" required="0">
		<getopt mixed="--stonith-status-sleep=[seconds]"/>
		<content type="second"/>
		<shortdesc lang="en">Has no effect, since the agent does not poll</shortdesc>
	</parameter>
	<parameter name="version" unique="0" required="0">
		<getopt mixed="-V, --version"/>
		<content type="boolean"/>
		<shortdesc lang="en">Print the version, and exit</shortdesc>
	</parameter>
	<parameter name="help" unique="0" required="0">
		<getopt mixed="-h, --help"/>
		<content type="boolean"/>
		<shortdesc lang="en">Print the options, and exit</shortdesc>
	</parameter>
</parameters>
<actions>
	<action name="on" on_target="1" automatic="1"/>
	<action name="off"/>
	<action name="status"/>
	<action name="monitor"/>
	<action name="metadata"/>
	<action name="validate-all"/>
</actions>
</resource-agent>
