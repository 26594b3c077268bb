<?xml version="1.0" encoding="UTF-8"?>
<?xml-model href="../rota-config.rng"?>
<!-- A campus cluster to which research groups contribute hosts, after UCLA's Hoffman2.
     scripts/demo runs it in a sandbox of four hosts. -->
<cluster>
  <!-- A job that does not say gets two hours, and 1G for each slot. -->
  <complex name="h_rt" shortcut="time" default="2:00:00"/>
  <complex name="h_data" default="1G"/>

  <!-- qsub -l gpu,A100,cuda=2 -->
  <complex name="gpu" type="bool"/>
  <complex name="A100" type="bool"/>
  <complex name="cuda" type="int" consumable="host"/>

  <!-- arch is the processor's model: qsub -l 'arch=intel-gold-*' -->
  <host name="node1"><resource name="arch" value="intel-gold-6140"/></host>
  <host name="node2"><resource name="arch" value="intel-gold-6140"/></host>
  <host name="node3">
    <resource name="arch" value="amd-epyc-7642"/>
    <resource name="gpu" value="true"/>
    <resource name="A100" value="true"/>
    <resource name="cuda" value="2"/>
  </host>
  <host name="node4"><resource name="arch" value="intel-E5-2650"/></host>

  <!-- Slots on one host; on any hosts; one on each host. -->
  <pe name="shared" allocation="pe_slots"/>
  <pe name="dc" allocation="fill_up" control-slaves="true"/>
  <pe name="node" allocation="1" control-slaves="true"/>
  <queue name="all.q" hosts="@allhosts" pes="shared dc node" default="true"/>

  <!-- @name is a Unix group. No group owns node4, so it belongs to the campus. -->
  <userset name="maths" members="@maths"/>
  <userset name="physics" members="@physics"/>
  <hostgroup name="maths-nodes" hosts="node[1-2]" owner="maths"/>
  <hostgroup name="physics-nodes" hosts="node3" owner="physics"/>

  <class name="highp" users="owners" hosts="own" max-runtime="336:00:00" priority="100"/>
  <class name="shared" users="owners" hosts="contributed campus" max-runtime="24:00:00" default="true"/>
  <class name="campus" users="non-owners" hosts="campus" max-runtime="24:00:00" default="true"/>
</cluster>
