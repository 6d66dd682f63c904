<?xml version="1.0" ?>
<resource-agent name="fence_ibcm" shortdesc="Fence agent for RDMA targets that run ibcm">
<longdesc>fence_ibcm cuts a node off from RDMA storage targets, by banning it on each of them. It succeeds only if the node can move no more data to or from any of them. The node keeps running.</longdesc>
<parameters>
	<parameter name="action" unique="0" required="1">
		<content type="string" default="off"/>
		<shortdesc lang="en">Fencing action</shortdesc>
	</parameter>
	<parameter name="plug" unique="0" required="1">
		<content type="string"/>
		<shortdesc lang="en">The node's RDMA addresses or port GUIDs, with commas between them. Give them in pcmk_host_map.</shortdesc>
	</parameter>
	<parameter name="targets" unique="0" required="1">
		<content type="string"/>
		<shortdesc lang="en">The targets, with commas between them: each is an ssh destination, or "local" for this host.</shortdesc>
	</parameter>
	<parameter name="identity_file" unique="0" required="0">
		<content type="string"/>
		<shortdesc lang="en">The key for ssh</shortdesc>
	</parameter>
	<parameter name="use_sudo" unique="0" required="0">
		<content type="boolean"/>
		<shortdesc lang="en">Run ibcmctl through sudo on the targets that ssh leads to</shortdesc>
	</parameter>
</parameters>
<actions>
	<action name="on" automatic="0"/>
	<action name="off"/>
	<action name="status"/>
	<action name="monitor"/>
	<action name="metadata"/>
	<action name="validate-all"/>
</actions>
</resource-agent>
