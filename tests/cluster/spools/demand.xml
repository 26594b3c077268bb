<?xml version="1.0" encoding="UTF-8"?>
<cluster>
  <host name="spare1" slots="1" memory="1G"/>
  <hostgroup name="spare" dynamic="spare1" resume-program="/bin/false" suspend-program="/bin/true" max-failures="1"/>
</cluster>
