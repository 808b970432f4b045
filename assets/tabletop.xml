<mujoco model="tabletop">
  <!-- The pyramidal cone would lengthen diagonal slides and bend them. Autoreset would hide a
       blow-up by silently restarting the scene. -->
  <option timestep="0.002" cone="elliptic" integrator="Euler">
    <flag autoreset="disable"/>
  </option>
  <size memory="256K"/>
  <statistic extent="2" center="0 0 0"/>
  <default>
    <!-- Sideways contact. A negative solref gives stiffness and damping directly, which makes
         restitution independent of where in a step the impact falls. -->
    <default class="side">
      <geom group="3" contype="1" conaffinity="1" condim="1" solref="-10000 -10" mass="0"/>
      <default class="dull_side">
        <geom priority="1" solref="-10000 -80"/>
      </default>
    </default>
    <!-- Contact with the table. Without a priority the larger of two frictions would win. -->
    <default class="foot">
      <geom group="3" type="sphere" size="0.01" contype="2" conaffinity="0" condim="4" priority="2" mass="0"/>
    </default>
    <default class="visual">
      <geom group="0" contype="0" conaffinity="0" mass="0"/>
    </default>
  </default>
  <worldbody>
    <geom name="ground" type="plane" size="1 1 0.1" group="3" contype="0" conaffinity="2"/>
  </worldbody>
</mujoco>
