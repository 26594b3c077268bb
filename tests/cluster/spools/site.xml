<?xml version="1.0" encoding="UTF-8"?>
<cluster>
  <settings operators="user2"/>
  <scheduler max-running-per-user="100"/>
  <complex name="licence" type="int" consumable="job"/>
  <global><resource name="licence" value="2"/></global>
  <userset name="lab" members="@lab1"/>
  <project name="physics" users="lab"/>
  <user name="user2" default-project="physics"/>
  <calendar name="past" year="1.1.2001=off"/>
  <host name="node1" features="fast"/>
  <hostgroup name="bought" hosts="node1" owner="lab"/>
  <pe name="pairs" allocation="2"/>
  <queue name="short.q" hosts="@bought" sequence="9" calendar="past" pes="pairs">
    <override hosts="node1" max-runtime="60"/>
  </queue>
  <class name="anyone" default="true"/>
  <quota name="fair"><limit users="{*}" to="slots=10"/></quota>
</cluster>
